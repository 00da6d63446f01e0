// Whether the cuDNN that a process gets is one release, and the right one.
#include "core/catalog/releases.h"
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/cudnn_loads.h"

static const Framework *loader_of(const Judge *judge, const Load *load) {
    const Load *origin = load_origin(load);
    const Framework *framework = load_framework(judge->run, origin);
    if (framework) {
        return framework;
    }
    EACH (const CudnnSet, set, judge->run->sets) {
        if (list_has(set->parts, load_top(origin))) {
            return set->user;
        }
    }
    return NULL;
}

// pip's copy can follow the other framework's.
static const char *align_advice(const Judge *judge, const Load *first, const Load *second) {
    Context *ctx = judge->ctx;
    const char *pips = "*-packages?nvidia?cudnn?*";
    const Load *other = str_match(first->path, pips) ? second : first;
    const Framework *user = loader_of(judge, other);
    return advice(judge->findings,
                  user && str_match(first->path, pips) != str_match(second->path, pips) ? "align-by-wheel"
                                                                                        : "align-by-hand",
                  "cuda", user ? version_text(ctx, version_cut(user->cuda, 1)) : NULL, "version",
                  version_text(ctx, version_cut(cudnn_release_at(judge->machine, other->path), 3)), NULL)
        .text;
}

void judge_pair(Judge *judge, const Load *first, const Load *second) {
    Context *ctx = judge->ctx;
    if (!first->path || !second->path || first->outcome == LOAD_BAD_FILE || second->outcome == LOAD_BAD_FILE ||
        found_mixed_releases(judge)) {
        return;
    }
    Version one = cudnn_release_at(judge->machine, first->path);
    Version other = cudnn_release_at(judge->machine, second->path);
    if (one.part[0] != other.part[0] || !version_conflicts(one, other)) {
        return;
    }
    const Framework *a = loader_of(judge, first);
    const Framework *b = loader_of(judge, second);
    FindingId id = FINDING_MIXED_CUDNN_SUBLIBRARIES;
    if (a && b && a != b) {
        id = FINDING_TWO_FRAMEWORKS_DLL_CLASH;
    } else if (path_equal(path_parent(ctx, first->path), path_parent(ctx, second->path))) {
        id = FINDING_MIXED_IN_ONE_FOLDER;
    }
    scoped(report(judge->findings, id, "path", first->path, "version", version_text(ctx, one), "other", second->path,
                  "other_version", version_text(ctx, other), "first", a ? a->label : NULL, "second",
                  b ? b->label : NULL, "align", align_advice(judge, first, second), NULL),
           SCOPE_CUDNN_FILES);
}

static bool is_sub_library(Context *ctx, const Load *load) {
    PartName name = loaded_part(ctx, load_name(load));
    return name.role == ROLE_LIBRARY && !str_equal(name.part, FRONT_PART) && load->path && load_matters(load);
}

// Frameworks on Windows load their whole folder by path, whatever is in memory under the same names.
void judge_clashes(Judge *judge) {
    if (judge->run->order.count < 2) {
        return;
    }

    List parts = {0};
    EACH (const Load, load, judge->run->process->loads) {
        if (load->reused || !is_sub_library(judge->ctx, load)) {
            continue;
        }
        EACH (const Load, earlier, parts) {
            if (loader_of(judge, earlier) != loader_of(judge, load)) {
                judge_pair(judge, earlier, load);
            }
        }
        list_add(judge->ctx, &parts, load);
    }
}

static void judge_one_release(Judge *judge, const CudnnSet *set) {
    // A bundled front library only passes calls on, and is meant to meet other releases' parts.
    List loads = list_of(judge->ctx, is_vendored_front(set->front) ? NULL : set->front);
    EACH (const Load, part, set->parts) {
        list_add(judge->ctx, &loads, part);
        EACH (const Load, import, load_origin(part)->imports) {
            list_add(judge->ctx, &loads, is_sub_library(judge->ctx, import) ? import : NULL);
        }
    }
    const Load *reference = NULL;
    EACH (const Load, load, loads) {
        if (reference) {
            judge_pair(judge, reference, load);
        }
        if (!reference && load->path && cudnn_release_at(judge->machine, load->path).count >= 3) {
            reference = load;
        }
    }
}

// The file that stands for the set: a bundled front library does not.
static const Load *leading_load(const CudnnSet *set) {
    const Load *first_part = list_at(set->parts, 0);
    return is_vendored_front(set->front) && first_part && first_part->path ? first_part : set->front;
}

static void judge_header(Judge *judge, const CudnnSet *set, const char *folder) {
    Context *ctx = judge->ctx;
    Version declared = {0};
    const char *header = header_beside(judge->machine, folder, &declared);
    // A toolkit may keep an older major's libraries beside the newer one's headers.
    if (header && version_conflicts(declared, set->release) &&
        (declared.part[0] == set->major || !copy_in(judge->machine, folder, declared.part[0])) &&
        !findings_have(judge->findings, CODE_MIXED_CUDNN_SUBLIBRARIES)) {
        scoped(report(judge->findings, FINDING_HEADER_MISMATCH, "path", header, "other", folder, "declared",
                      version_text(ctx, declared), "version", version_text(ctx, set->release), NULL),
               SCOPE_CUDNN_FILES);
    }
}

// The first hidden or bundled copy that is at least `floor`.
static const char *better_folder(const Judge *judge, const CudnnSet *set, Version floor) {
    Context *ctx = judge->ctx;
    List folders = list_of(ctx, set->user ? set->user->own_cudnn : NULL);
    EACH (const char, path, load_hidden(judge->run->process, load_origin(leading_load(set)))) {
        list_add(ctx, &folders, path_parent(ctx, path));
    }
    EACH (const char, folder, folders) {
        const Copy *copy = copy_in(judge->machine, folder, set->major);
        if (copy && !copy->missing.count && version_compare(copy->version, floor) >= 0 &&
            version_conflicts(copy->version, set->release)) {
            return folder;
        }
    }
    return NULL;
}

static const char *intended_folder(const Judge *judge, const CudnnSet *set, const char *expected_front) {
    const Target *target = judge->survey->target;
    if (expected_front) {
        return path_parent(judge->ctx, expected_front);
    }
    if (set->user && set->user->own_cudnn) {
        return set->user->own_cudnn;
    }
    EACH (const char, front, machine_placed_fronts(judge->machine)) {
        const char *folder = path_parent(judge->ctx, front);
        if ((target->python ? path_is_inside(front, target->folder) : path_equal(folder, target->folder)) &&
            copy_in(judge->machine, folder, set->major)) {
            return folder;
        }
    }
    return target->first_folder;
}

static void judge_winner(Judge *judge, const CudnnSet *set, const char *expected_front) {
    Context *ctx = judge->ctx;
    const Load *winner = load_origin(leading_load(set));
    const char *folder = path_parent(ctx, winner->path);
    Version floor = set->user && set->user->quirks.checks_minor ? version_cut(set->user->cudnn, 2) : (Version){0};
    bool too_old = floor.part[0] == set->major && version_compare(set->release, floor) < 0;
    const char *better = better_folder(judge, set, too_old ? floor : set->release);
    FindingId id = too_old ? FINDING_OTHER_CUDNN_SHADOWS : FINDING_NEWER_COPY_HIDDEN;
    const char *intended = too_old ? NULL : intended_folder(judge, set, expected_front);
    const Copy *meant = copy_in(judge->machine, intended, set->major);
    if (meant) {
        bool elsewhere =
            !path_equal(machine_real_path(judge->machine, folder), machine_real_path(judge->machine, intended));
        better = elsewhere && (expected_front || version_conflicts(meant->version, set->release)) ? intended : NULL;
        id = FINDING_INTENDED_COPY_HIDDEN;
    }
    const Framework *first = loader_of(judge, winner);
    if (too_old && first && first != set->user) {
        id = FINDING_CLASH_BY_VERSION;
    } else if (too_old && !better) {
        id = FINDING_CUDNN_MINOR_TOO_OLD;
    }
    if (!too_old && !better) {
        return;
    }
    const Copy *hidden = copy_in(judge->machine, better, set->major);
    Finding *finding =
        report(judge->findings, id, "path", winner->path, "version", version_text(ctx, set->release), "rule",
               rule_wording(ctx, winner->rule), "folder", folder, "better", better, "better_version",
               hidden ? version_text(ctx, hidden->version) : NULL, "floor", version_text(ctx, floor), "needer",
               set->user ? framework_label(ctx, set->user) : NULL, "first", first ? first->label : NULL, NULL);
    path_add_once(ctx, &finding->paths, better);
}

static void judge_build(Judge *judge, const CudnnSet *set, const Copy *copy) {
    Context *ctx = judge->ctx;
    const Driver *driver = &judge->survey->driver;
    Version cuda = consumer_cuda(judge, set->user);
    const Toolkit *toolkit = toolkit_holding(judge->machine, judge->survey->toolkits, copy->folder);
    if (!cuda.count && toolkit) {
        cuda = version_cut(toolkit->version, 2);
    }
    const char *variant = version_text(ctx, copy->cuda);
    if (release_fit(ctx, set->release, copy->cuda, cuda) == FIT_NO) {
        report(judge->findings, FINDING_CUDNN_BUILT_FOR_OTHER_CUDA, "path", copy->folder, "version",
               version_text(ctx, set->release), "variant", variant, "needer",
               set->user ? framework_label(ctx, set->user) : _("the rest of the program"), "cuda",
               version_text(ctx, cuda_series(cuda)), NULL);
    } else if (!cuda.count && version_compare(driver->cuda_ceiling, version_cut(copy->cuda, 1)) < 0) {
        report(judge->findings, FINDING_CUDNN_BUILD_ABOVE_DRIVER, "path", copy->folder, "variant", variant, "ceiling",
               version_text(ctx, driver->cuda_ceiling), NULL);
    }
    Version floor = release_oldest_gpu(ctx, set->release, copy->cuda);
    EACH (const Gpu, gpu, driver->gpus) {
        if (version_compare(gpu->capability, floor) < 0) {
            report(judge->findings, FINDING_GPU_TOO_OLD_FOR_CUDNN, "path", copy->folder, "gpu", gpu->name, "capability",
                   version_text(ctx, gpu->capability), "version", version_text(ctx, set->release), "floor",
                   version_text(ctx, floor), NULL);
        }
    }
}

void judge_set(Judge *judge, const CudnnSet *set, const char *expected_front) {
    const Load *leader = leading_load(set);
    if (!leader->path || leader->outcome == LOAD_BAD_FILE || is_vendored_front(leader)) {
        return;
    }
    const char *folder = path_parent(judge->ctx, leader->path);
    const Copy *copy = copy_in(judge->machine, folder, set->major);
    if (set->user && set->user->cudnn.count && set->user->cudnn.part[0] != set->major) {
        report(judge->findings, FINDING_LINK_TO_OTHER_MAJOR, "path", set->front->path, "version",
               version_text(judge->ctx, set->release), "needer", framework_label(judge->ctx, set->user), "major",
               version_text(judge->ctx, version_cut(set->user->cudnn, 1)), NULL);
        return;
    }
    judge_one_release(judge, set);
    if (found_mixed_releases(judge)) {
        return;
    }
    judge_header(judge, set, folder);
    judge_winner(judge, set, expected_front);
    if (copy) {
        judge_build(judge, set, copy);
    }
}
