// Which cuDNN majors have to be put right, and with which copy.
#include "core/catalog/libraries.h"
#include "core/catalog/releases.h"
#include "core/os/url.h"
#include "diagnosis/survey/pip_command.h"
#include "repair/repairs.h"

static bool has_zlib(const Survey *survey) {
    EACH (const char, folder, survey->library_folders) {
        if (is_fit_file(survey, path_join(survey->machine->ctx, folder, "zlibwapi.dll"))) {
            return true;
        }
    }
    return false;
}

static bool is_about_zlib(Context *ctx, const Finding *finding) {
    EACH (const char, name, finding->libraries) {
        if (library_family(ctx, name) == FAMILY_ZLIB) {
            return true;
        }
    }
    return false;
}

static bool another_cudnn_helps(const Survey *survey, const Finding *finding) {
    switch (finding->code) {
    case CODE_OTHER_CUDNN_SHADOWS:
    case CODE_CUDNN_MINOR_TOO_OLD:
    case CODE_CUDNN_BUILT_FOR_OTHER_CUDA:
    case CODE_GPU_TOO_OLD_FOR_CUDNN:
    case CODE_CUDNN_MAJOR_MISMATCH:
        return true;
    case CODE_HEADER_MISMATCH:
        return false;
    default:
        // Newer releases have zlib built in.
        return finding->scope == SCOPE_CUDNN_FILES ||
               (is_about_zlib(survey->machine->ctx, finding) && !has_zlib(survey));
    }
}

static bool is_troubled(const Survey *survey, const Prediction *run, const CudnnSet *set) {
    EACH (const Finding, finding, judge_cudnn(survey, run, set, NULL).items) {
        // A build for the wrong CUDA is only a warning while that CUDA is missing too.
        bool is_serious = finding->severity == SEVERITY_ERROR || !set->front->path ||
                          finding->code == CODE_CUDNN_BUILT_FOR_OTHER_CUDA;
        // What a traced command had not yet asked for is only a warning too.
        is_serious |= run->process->launch->seen && finding->repair == REPAIR_TARGET;
        if (is_serious && another_cudnn_helps(survey, finding)) {
            return true;
        }
    }
    return false;
}

// Of two that are equal as far as both go, the more exact.
static Version newer_of(Version a, Version b) {
    int order = version_compare(a, b);
    if (order != 0) {
        return order > 0 ? a : b;
    }
    return a.count > b.count ? a : b;
}

// For when nothing says which CUDA: the toolkit's, as far as the driver runs it and this cuDNN was built for it.
static Version toolkit_cuda(const Survey *survey, const CudnnSet *set) {
    const Toolkit *toolkit = toolkit_holding(survey->machine, survey->toolkits, set->front->path);
    if (!toolkit && survey->toolkits.count == 1) {
        toolkit = list_at(survey->toolkits, 0);
    }
    if (!toolkit || version_compare(cuda_series(toolkit->version), survey->driver.cuda_ceiling) > 0) {
        return (Version){0};
    }
    if (major_skips_cuda(survey->machine->ctx, set->major, cuda_series(toolkit->version))) {
        return (Version){0};
    }
    return version_cut(toolkit->version, 2);
}

static void add_obstacle(Repairs *repairs, Advice what_to_do) {
    str_add_once(repairs->survey->machine->ctx, &repairs->obstacles, what_to_do.text);
}

// Every framework that uses this major gets the same copy, so all of them have a say.
static bool learn_need(Repairs *repairs, CudnnRepair *repair) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    const Consumer *user = repair->set->user;
    CudnnNeed *need = &repair->need;
    need->major = (Version){1, {repair->set->major}};
    need->cuda = prediction_cuda(survey, repair->run, user);
    need->lacks_zlib = survey->target->platform.system == SYSTEM_WINDOWS && !has_zlib(survey);
    EACH (const Gpu, gpu, survey->driver.gpus) {
        list_add(ctx, &need->capabilities, &gpu->capability);
    }

    EACH (const Consumer, consumer, survey->consumers) {
        if (consumer->build != BUILD_GPU || !version_agrees(consumer->cudnn, need->major)) {
            continue;
        }
        if (survey->application && !list_has(repair->run->order, consumer)) {
            continue;
        }
        if (user && version_conflicts(cuda_series(consumer->cuda), need->cuda)) {
            add_obstacle(repairs, advice(&repairs->wording, "one-cuda-for-all", "first", user->label, "second",
                                         consumer->label, NULL));
            return false;
        }
        need->tested = newer_of(need->tested, consumer->cudnn);
        if (consumer->quirks.checks_minor) {
            need->floor = newer_of(need->floor, version_cut(consumer->cudnn, 2));
        }
    }

    // An application does not say which release it was built with, but it came with that one.
    const char *front = repair->set->front->path;
    if (front && application_owns(survey->application, front) && repair->set->release.count >= 3 &&
        !is_vendored_front(repair->set->front)) {
        need->tested = newer_of(need->tested, repair->set->release);
    }

    if (!need->cuda.count) {
        need->cuda = toolkit_cuda(survey, repair->set);
    }
    return true;
}

// A release that lacks a part which cuDNN asks for all the same would go on getting another release's.
static bool covers_loaded_parts(const Survey *survey, const CudnnSet *set, const Copy *copy) {
    EACH (const Load, part, set->parts) {
        if (part->path && part->action->need == NEED_OPTIONAL &&
            !str_in(copy->parts, loaded_part(survey->machine->ctx, load_name(part)).part)) {
            return false;
        }
    }
    return true;
}

// Whether the file is whole, and really of that release.
static bool is_sound_part(const Survey *survey, const char *path, Version release) {
    if (!is_fit_file(survey, path) || version_conflicts(cudnn_file_version(survey->machine, path), release)) {
        return false;
    }
    const char *own_name = str_or(machine_binary(survey->machine, path)->own_name, "");
    return !version_conflicts(loaded_part(survey->machine->ctx, own_name).version, release);
}

static bool copy_suits(const Survey *survey, const CudnnRepair *repair, const Copy *copy) {
    if (!copy || copy->major != repair->set->major || copy->missing.count) {
        return false;
    }

    if (!need_is_met(survey->machine->ctx, &repair->need, copy->version, copy->cuda) ||
        !covers_loaded_parts(survey, repair->set, copy)) {
        return false;
    }

    bool is_above_driver = version_compare(version_cut(copy->cuda, 1), survey->driver.cuda_ceiling) > 0;
    if (!repair->need.cuda.count && is_above_driver) {
        return false;
    }

    EACH (const char, path, copy->paths) {
        if (!is_sound_part(survey, path, copy->version)) {
            return false;
        }
    }
    return true;
}

// The nearest, and of those the one that best meets the need. NULL when none suits.
static const Copy *best_copy(const Survey *survey, const CudnnRepair *repair) {
    const Copy *best = NULL;
    Nearness best_nearness = NEAR_UNUSABLE;
    EACH (const Copy, copy, survey->copies) {
        if (!copy_suits(survey, repair, copy)) {
            continue;
        }
        Nearness nearness = nearness_to_target(survey, copy->folder);
        bool wins_tie = best && nearness == best_nearness &&
                        need_compare(survey->machine->ctx, &repair->need, copy->version, best->version) > 0;
        if (nearness > best_nearness || wins_tie) {
            best = copy;
            best_nearness = nearness;
        }
    }
    return best;
}

static const Release *best_stored(const Survey *survey, const CudnnRepair *repair, ReleaseList stored) {
    Context *ctx = survey->machine->ctx;
    const Release *best = NULL;
    EACH (const Release, release, stored) {
        if (release->build.is_cuda || !release_is_whole(ctx, release, BY_STAMP)) {
            continue;
        }
        const Copy *copy = copy_in(survey->machine, release_library_folder(ctx, release), repair->set->major);
        if (!copy_suits(survey, repair, copy)) {
            continue;
        }
        if (!best || need_compare(ctx, &repair->need, release->build.cudnn, best->build.cudnn) >= 0) {
            best = release;
        }
    }
    return best;
}

// The store's copy cannot be uninstalled from under the target, so only the target's own comes before it.
static void find_on_disk(const Survey *survey, CudnnRepair *repair, ReleaseList stored) {
    repair->copy = best_copy(survey, repair);
    if (repair->copy && nearness_to_target(survey, repair->copy->folder) == NEAR_IN_TARGET) {
        return;
    }

    repair->release = best_stored(survey, repair, stored);
    if (repair->release) {
        repair->version = repair->release->build.cudnn;
        repair->copy = NULL;
    }
}

static Advice reinstall_advice(const Repairs *repairs, const Consumer *owner, const Copy *bundled) {
    Context *ctx = repairs->survey->machine->ctx;
    if (path_is_inside(bundled->folder, owner->folder)) {
        const char *tag = str_format(ctx, "cu%d%d", owner->cuda.part[0], owner->cuda.part[1]);
        return advice(&repairs->wording, "reinstall-torch", "version", version_text(ctx, owner->version), "tag", tag,
                      "index", url_shown(ctx, pytorch_index(ctx, tag)), NULL);
    }
    return advice(&repairs->wording, "reinstall-cudnn-wheel", "cuda", version_text(ctx, version_cut(owner->cuda, 1)),
                  "version", version_text(ctx, version_cut(owner->cudnn, 3)), NULL);
}

static bool choose_source(Repairs *repairs, CudnnRepair *repair, ReleaseList stored) {
    const Survey *survey = repairs->survey;
    const Consumer *owner = consumer_bundling(survey->machine, survey->consumers, repair->set->major);
    const Copy *bundled = NULL;
    // An application's own copy is replaced where it is.
    if (owner && survey->target->python) {
        bundled = copy_in(survey->machine, owner->own_cudnn, repair->set->major);
    }

    if (copy_suits(survey, repair, bundled)) {
        repair->copy = bundled;
        return true;
    }

    // On Windows a framework loads its own copy by path, so no other can stand in for it.
    if (bundled && survey->target->platform.system == SYSTEM_WINDOWS) {
        add_obstacle(repairs, reinstall_advice(repairs, owner, bundled));
        return false;
    }

    repair->outranked = bundled;
    find_on_disk(survey, repair, stored);
    return true;
}

// The toolkit whose libraries are in `folder`. A distribution's /usr is left to its packages.
static const Toolkit *toolkit_with_folder(Machine *machine, const char *folder) {
    const Toolkit *toolkit = toolkit_at(machine, path_parent(machine->ctx, folder));
    if (!toolkit || !path_equal(toolkit->library_folder, folder) || str_match(toolkit->root, "/|/usr")) {
        return NULL;
    }
    return toolkit;
}

// The toolkit that the target gets its cuDNN from, or would. NULL when there is none.
static const Toolkit *toolkit_searched(const Survey *survey, const CudnnRepair *repair) {
    Machine *machine = survey->machine;
    if (survey->target->toolkit) {
        return survey->target->toolkit;
    }

    const char *front = repair->set->front->path;
    if (front) {
        const Toolkit *holding = toolkit_holding(machine, survey->toolkits, front);
        if (holding) {
            return holding;
        }
        return toolkit_with_folder(machine, path_parent(machine->ctx, front));
    }

    EACH (const char, folder, repair->run->process->search_path) {
        const Toolkit *toolkit = toolkit_with_folder(machine, folder);
        if (toolkit) {
            return toolkit;
        }
    }
    return NULL;
}

// The load that shows where cuDNN's parts are looked for. A package's own main library is never replaced.
static const Load *leading_load(const CudnnSet *set) {
    if (is_vendored_front(set->front) && set->parts.count) {
        return list_at(set->parts, 0);
    }
    return set->front;
}

// On Windows a plug-in's imports are looked for beside it, and cuDNN's parts as the program itself would look.
static void add_folders(const Survey *survey, CudnnRepair *repair, const char *folder) {
    Context *ctx = survey->machine->ctx;
    const Prediction *run = repair->run;
    bool finds_parts = survey->target->platform.system != SYSTEM_WINDOWS ||
                       path_equal(folder, program_folder(survey, run)) || path_equal(folder, run->process->dll_folder);
    if (finds_parts) {
        path_add_once(ctx, &repair->folders, folder);
        return;
    }

    path_add_once(ctx, &repair->folders, program_folder(survey, run));
    const Copy *there = copy_in(survey->machine, folder, repair->set->major);
    path_add_once(ctx, there && there->parts.count > 1 ? &repair->folders : &repair->front_folders, folder);
}

static bool has_part_inside_program(const CudnnSet *set) {
    bool is_inside = !is_vendored_front(set->front) && is_inside_program(set->front->path);
    EACH (const Load, part, set->parts) {
        is_inside |= is_inside_program(part->path);
    }
    return is_inside;
}

// A toolkit serves every program, so it is changed only when the target has no folder of its own that is searched.
static bool choose_place(Repairs *repairs, CudnnRepair *repair) {
    const Survey *survey = repairs->survey;
    const Target *target = survey->target;
    if (target->python) {
        return true;
    }

    // Any other copy would only get mixed with it.
    if (has_part_inside_program(repair->set)) {
        add_obstacle(repairs, advice(&repairs->wording, "cudnn-inside-program", NULL));
        return false;
    }

    const char *folder = own_folder_searched(survey, repair->run, leading_load(repair->set));
    if (folder) {
        add_folders(survey, repair, folder);
        return true;
    }

    const Toolkit *toolkit = toolkit_searched(survey, repair);
    if (toolkit && !version_conflicts(cuda_series(toolkit->version), repair->need.cuda)) {
        repair->toolkit = toolkit;
        return true;
    }

    if (!target->folder) {
        add_obstacle(repairs, advice(&repairs->wording, "name-a-target", NULL));
        return false;
    }

    // Linux does not look there unasked, so a copy that is on the disk already would gain nothing by it.
    list_add(survey->machine->ctx, &repair->folders, target->folder);
    repair->is_unsearched = true;
    return !repair->copy;
}

// One copy of a major serves a Python or a toolkit. An application may need the same files in several folders.
static bool joins_earlier(Repairs *repairs, const CudnnRepair *repair) {
    Context *ctx = repairs->survey->machine->ctx;
    EACH (CudnnRepair, earlier, repairs->cudnn) {
        if (earlier->set->major != repair->set->major) {
            continue;
        }
        if (!repair->folders.count || !earlier->folders.count) {
            return true;
        }
        if (version_conflicts(cuda_series(earlier->need.cuda), repair->need.cuda) &&
            !path_in(earlier->folders, list_at(repair->folders, 0))) {
            continue;
        }

        EACH (const char, folder, repair->folders) {
            path_add_once(ctx, &earlier->folders, folder);
        }
        EACH (const char, folder, repair->front_folders) {
            path_add_once(ctx, &earlier->front_folders, folder);
        }
        earlier->is_unsearched |= repair->is_unsearched;
        return true;
    }
    return false;
}

// A name without a version may have led to another major than the consumer is built for. NULL when a link alone will
// put that right, or not even a link could.
static const CudnnSet *set_wanted(const Survey *survey, const Prediction *run, const CudnnSet *set) {
    const char *meant = versioned_name(survey, run, set->front);
    if (!meant || (set->front->path && set->major == set->user->cudnn.part[0])) {
        return set;
    }
    if (!link_folder(survey, set->front) || predict_lone_load(survey, meant)->outcome == LOAD_DONE) {
        return NULL;
    }

    CudnnSet *wanted = NEW(survey->machine->ctx, CudnnSet);
    *wanted = (CudnnSet){.front = set->front, .major = set->user->cudnn.part[0], .user = set->user};
    return wanted;
}

// Adds nothing when the set is beyond cudnnctl's reach.
static void add_repair(Repairs *repairs, const Prediction *run, const CudnnSet *set, ReleaseList stored) {
    Context *ctx = repairs->survey->machine->ctx;
    CudnnRepair *repair = NEW(ctx, CudnnRepair);
    *repair = (CudnnRepair){.set = set_wanted(repairs->survey, run, set), .run = run};
    if (!repair->set || !learn_need(repairs, repair)) {
        return;
    }

    if (!choose_source(repairs, repair, stored)) {
        return;
    }

    if (choose_place(repairs, repair) && !joins_earlier(repairs, repair)) {
        list_add(ctx, &repairs->cudnn, repair);
    }
}

// Its user has to be replaced, and may have been only the first to ask for it.
static bool is_needless(const Findings *findings, const CudnnSet *set) {
    EACH (const Finding, finding, findings->items) {
        if (finding->repair == REPAIR_TARGET) {
            return false;
        }
    }
    return list_has(findings->to_replace, set->user);
}

void repairs_add_cudnn(Repairs *repairs, const Diagnosis *diagnosis, ReleaseList stored) {
    const Survey *survey = repairs->survey;
    PredictionList runs = {0};
    list_add_all(survey->machine->ctx, &runs, diagnosis->runs);

    // A toolkit is there for any program, so it gets the copy that it cannot reach. What does not use cuDNN gets none.
    const Prediction *first = list_at(runs, 0);
    const Copy *newest = newest_copy(survey);
    if (survey->target->toolkit && !first->sets.count && newest) {
        list_add(survey->machine->ctx, &runs, predict_plain_load(survey, newest->major));
    }

    EACH (const Prediction, run, runs) {
        EACH (const CudnnSet, set, run->sets) {
            if (!is_needless(&diagnosis->findings, set) && is_troubled(survey, run, set)) {
                add_repair(repairs, run, set, stored);
            }
        }
    }
}
