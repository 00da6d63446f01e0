// Which cuDNN majors have to be put right, and with which copy.
#include "core/catalog/libraries.h"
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
        if (is_serious && another_cudnn_helps(survey, finding)) {
            return true;
        }
    }
    return false;
}

static Version newer_of(Version a, Version b) {
    return version_compare(a, b) > 0 || (version_compare(a, b) == 0 && a.count > b.count) ? a : b;
}

// Every framework that uses this major gets the same copy, so all of them have a say.
static bool learn_need(Repairs *repairs, CudnnRepair *repair) {
    const Survey *survey = repairs->survey;
    Context *ctx = survey->machine->ctx;
    const Framework *user = repair->set->user;
    CudnnNeed *need = &repair->need;
    need->major = (Version){1, {repair->set->major}};
    need->cuda = prediction_cuda(survey, repair->run, user);
    need->lacks_zlib = survey->target->platform.system == SYSTEM_WINDOWS && !has_zlib(survey);
    EACH (const Gpu, gpu, survey->driver.gpus) {
        list_add(ctx, &need->capabilities, &gpu->capability);
    }
    EACH (const Framework, framework, survey->frameworks) {
        if (framework->build != BUILD_GPU || !version_agrees(framework->cudnn, need->major)) {
            continue;
        }
        if (user && version_conflicts(cuda_series(framework->cuda), need->cuda)) {
            str_add_once(
                ctx, &repairs->obstacles,
                advice(&repairs->wording, "one-cuda-for-all", "first", user->label, "second", framework->label, NULL)
                    .text);
            return false;
        }
        need->tested = newer_of(need->tested, framework->cudnn);
        if (framework->quirks.checks_minor) {
            need->floor = newer_of(need->floor, version_cut(framework->cudnn, 2));
        }
    }
    // Nothing says which CUDA: take the toolkit's, as far as the driver runs it.
    const Toolkit *toolkit = toolkit_holding(survey->machine, survey->toolkits, repair->set->front->path);
    toolkit = toolkit || survey->toolkits.count != 1 ? toolkit : list_at(survey->toolkits, 0);
    if (!need->cuda.count && toolkit &&
        version_compare(cuda_series(toolkit->version), survey->driver.cuda_ceiling) <= 0) {
        need->cuda = version_cut(toolkit->version, 2);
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

static bool copy_suits(const Survey *survey, const CudnnRepair *repair, const Copy *copy) {
    Context *ctx = survey->machine->ctx;
    if (!copy) {
        return false;
    }
    bool suits =
        copy->major == repair->set->major && !copy->missing.count &&
        need_is_met(ctx, &repair->need, copy->version, copy->cuda) && covers_loaded_parts(survey, repair->set, copy) &&
        (repair->need.cuda.count || version_compare(version_cut(copy->cuda, 1), survey->driver.cuda_ceiling) <= 0);
    EACH (const char, path, suits ? copy->paths : (List){0}) {
        const char *own_name = machine_binary(survey->machine, path)->own_name;
        suits &= is_fit_file(survey, path) &&
                 !version_conflicts(cudnn_file_version(survey->machine, path), copy->version) &&
                 !version_conflicts(loaded_part(ctx, str_or(own_name, "")).version, copy->version);
    }
    return suits;
}

static void find_on_disk(const Survey *survey, CudnnRepair *repair, List stored) {
    Context *ctx = survey->machine->ctx;
    int best_nearness = 0;
    EACH (const Copy, copy, survey->copies) {
        int nearness = copy_suits(survey, repair, copy) ? nearness_to_target(survey, copy->folder) : 0;
        if (nearness > best_nearness || (nearness && nearness == best_nearness &&
                                         need_compare(ctx, &repair->need, copy->version, repair->copy->version) > 0)) {
            repair->copy = copy;
            best_nearness = nearness;
        }
    }
    // The store's copy cannot be uninstalled from under the target, so only the target's own comes before it.
    EACH (const Release, release, best_nearness < 2 ? stored : (List){0}) {
        if (!release->build.is_cuda && release_is_whole(ctx, release, BY_STAMP) &&
            copy_suits(survey, repair,
                       copy_in(survey->machine, release_library_folder(ctx, release), repair->set->major)) &&
            (!repair->release ||
             need_compare(ctx, &repair->need, release->build.cudnn, repair->release->build.cudnn) >= 0)) {
            repair->release = release;
            repair->version = release->build.cudnn;
            repair->copy = NULL;
        }
    }
}

static const char *reinstall_advice(const Repairs *repairs, const Framework *owner, const Copy *bundled) {
    Context *ctx = repairs->survey->machine->ctx;
    if (path_is_inside(bundled->folder, owner->folder)) {
        return advice(&repairs->wording, "reinstall-torch", "version", version_text(ctx, owner->version), "tag",
                      str_format(ctx, "%d%d", owner->cuda.part[0], owner->cuda.part[1]), NULL)
            .text;
    }
    return advice(&repairs->wording, "reinstall-cudnn-wheel", "cuda", version_text(ctx, version_cut(owner->cuda, 1)),
                  "version", version_text(ctx, version_cut(owner->cudnn, 3)), NULL)
        .text;
}

static bool choose_source(Repairs *repairs, CudnnRepair *repair, List stored) {
    const Survey *survey = repairs->survey;
    const Framework *owner = framework_bundling(survey->machine, survey->frameworks, repair->set->major);
    const Copy *bundled = owner ? copy_in(survey->machine, owner->own_cudnn, repair->set->major) : NULL;
    if (copy_suits(survey, repair, bundled)) {
        repair->copy = bundled;
        return true;
    }
    // On Windows a framework loads its own copy by path, so no other can stand in for it.
    if (bundled && survey->target->platform.system == SYSTEM_WINDOWS) {
        str_add_once(survey->machine->ctx, &repairs->obstacles, reinstall_advice(repairs, owner, bundled));
        return false;
    }
    repair->outranks_bundled = bundled != NULL;
    find_on_disk(survey, repair, stored);
    return true;
}

// A distribution's /usr is left to its packages.
static const Toolkit *toolkit_with_folder(Machine *machine, const char *folder) {
    const Toolkit *toolkit = folder ? toolkit_at(machine, path_parent(machine->ctx, folder)) : NULL;
    return toolkit && path_equal(toolkit->library_folder, folder) && !str_match(toolkit->root, "/|/usr") ? toolkit
                                                                                                         : NULL;
}

static const Toolkit *toolkit_searched(const Survey *survey, const CudnnRepair *repair) {
    const char *front = repair->set->front->path;
    const Toolkit *toolkit =
        survey->target->toolkit ? survey->target->toolkit : toolkit_holding(survey->machine, survey->toolkits, front);
    EACH (const char, folder,
          front ? list_of(survey->machine->ctx, path_parent(survey->machine->ctx, front))
                : repair->run->process->search_path) {
        toolkit = toolkit ? toolkit : toolkit_with_folder(survey->machine, folder);
    }
    return toolkit && !version_conflicts(cuda_series(toolkit->version), repair->need.cuda) ? toolkit : NULL;
}

// A toolkit serves every program, so it is changed only when the target has no folder of its own that is searched.
static bool choose_place(Repairs *repairs, CudnnRepair *repair) {
    const Survey *survey = repairs->survey;
    if (survey->target->python) {
        return true;
    }
    repair->front_folder = own_folder_searched(survey, repair->set->front);
    repair->parts_folder = survey->target->platform.system == SYSTEM_WINDOWS && survey->target->programs.count
                               ? survey->target->folder
                               : repair->front_folder;
    repair->toolkit = repair->front_folder ? NULL : toolkit_searched(survey, repair);
    if (repair->front_folder || repair->toolkit) {
        return true;
    }
    if (!survey->target->folder) {
        str_add_once(survey->machine->ctx, &repairs->obstacles, advice(&repairs->wording, "name-a-target", NULL).text);
        return false;
    }
    // Linux does not look there unasked, so a copy that is on the disk already would gain nothing by it.
    repair->front_folder = repair->parts_folder = survey->target->folder;
    return !repair->copy;
}

static void consider(Repairs *repairs, const Prediction *run, List stored, List *majors) {
    Context *ctx = repairs->survey->machine->ctx;
    EACH (const CudnnSet, set, run->sets) {
        const char *major = str_format(ctx, "%d", set->major);
        if (str_in(*majors, major) || !is_troubled(repairs->survey, run, set)) {
            continue;
        }
        list_add(ctx, majors, major);
        CudnnRepair *repair = NEW(ctx, CudnnRepair);
        *repair = (CudnnRepair){.set = set, .run = run};
        if (learn_need(repairs, repair) && choose_source(repairs, repair, stored) && choose_place(repairs, repair)) {
            list_add(ctx, &repairs->cudnn, repair);
        }
    }
}

Repairs repairs_find(const Survey *survey, const Diagnosis *diagnosis, List stored) {
    Repairs repairs = {.survey = survey, .wording = findings_for(survey)};
    List majors = {0};
    EACH (const Prediction, run, diagnosis->runs) {
        consider(&repairs, run, stored, &majors);
    }
    // An environment that the user names, and in which nothing asks for cuDNN, gets the copy that it cannot reach.
    const Prediction *first = list_at(diagnosis->runs, 0);
    const Copy *newest = first->assumed && !first->sets.count && survey->target->named_as ? newest_copy(survey) : NULL;
    if (newest) {
        consider(&repairs, predict_plain_load(survey, newest->major), stored, &majors);
    }
    repairs_add_links(&repairs, diagnosis);
    return repairs;
}
