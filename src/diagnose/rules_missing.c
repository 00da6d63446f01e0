// Libraries that are missing for one reason make one finding.
#include "diagnose/causes.h"

static const char *name_list(Context *ctx, List names) {
    if (names.count > 3) {
        return str_format(ctx, "%s and %zu more libraries", (char *)list_at(names, 0), names.count - 1);
    }
    return str_join(ctx, names, ", ");
}

// NVIDIA's wheels for CUDA 11 and 12 have a suffix; those for 13 have none, but for cuDNN's.
static const char *wheel_list(Context *ctx, List names, Version cuda) {
    List wheels = {0};
    EACH (const char, name, names) {
        const char *wheel = cell(table_find(ctx, "cuda_wheels.tsv", "component", cuda_component(name)), "wheel");
        if (wheel) {
            str_add_once(ctx, &wheels, cuda.part[0] >= 13 ? wheel : str_format(ctx, "%s-cu%d", wheel, cuda.part[0]));
        }
    }
    return str_join(ctx, wheels, " ");
}

// What makes the files in `folder` reachable for this target.
static const char *reach_advice(const Judge *judge, const Cause *cause, List folders) {
    Context *ctx = judge->ctx;
    const char *id = "reach-by-variable";
    const Load *load = cause->load;
    if (judge->system == SYSTEM_WINDOWS && judge->survey->target->python &&
        (load->action->flags & SEARCH_DEFAULT_FOLDERS || judge->survey->target->python->packaged)) {
        id = "reach-by-added-folder";
    }
    if (library_family(ctx, load_name(load)) == FAMILY_CUDNN && judge->survey->target->python && folders.count == 1) {
        id = "reach-by-placing";
    }
    List added = {0};
    EACH (const char, folder, folders) {
        list_add(ctx, &added, str_format(ctx, "os.add_dll_directory(r\"%s\")", folder));
    }
    return advice(judge->findings, id, "prepend",
                  prepend_command(judge, str_join(ctx, folders, entry_separator(judge->system))), "calls",
                  str_join(ctx, added, "; "), "folder", cause->folder, NULL);
}

static const char *cuda_advice(const Judge *judge, const Cause *cause, Version cuda) {
    Context *ctx = judge->ctx;
    const char *wheels = judge->survey->target->python && cuda.part[0] >= 11 ? wheel_list(ctx, cause->names, cuda) : "";
    const char *number = cuda.part[0] < 11 ? version_text(ctx, cuda) : str_format(ctx, "%d.x", cuda.part[0]);
    return advice(judge->findings, *wheels ? "cuda-by-wheels" : "cuda-by-toolkit", "wheels", wheels, "cuda",
                  cuda.count ? number : "as its makers name it", NULL);
}

static void report_cause(Judge *judge, const Cause *cause) {
    Context *ctx = judge->ctx;
    const Load *load = cause->load;
    bool is_cudnn = library_family(ctx, load_name(load)) == FAMILY_CUDNN;
    const Framework *user = load_framework(judge->run, load);
    EACH (const CudnnSet, set, judge->run->sets) {
        user = list_has(set->parts, load) && set->user ? set->user : user;
    }
    Version cuda = is_cudnn ? (Version){0} : cuda_of_library(ctx, load_name(load));
    if (!version_conflicts(cuda, consumer_cuda(judge, user)) && consumer_cuda(judge, user).count) {
        cuda = consumer_cuda(judge, user);
    }
    Version major = loaded_part(ctx, load_name(load)).version;
    if (!major.count && user) {
        major = user->cudnn;
    }
    List folders = {0};
    EACH (const char, path, cause->paths) {
        path_add_once(ctx, &folders, path_parent(ctx, path));
    }
    Finding *finding = report(
        judge->findings, cause->id, "names", name_list(ctx, cause->names), "name", load_name(load), "needer",
        user ? framework_label(ctx, user) : needer(judge, load), "folder", cause->folder, "detail", cause->detail,
        "major", version_text(ctx, version_cut(major, 1)), "cuda",
        cuda.count ? version_text(ctx, cuda_series(cuda)) : "the program's version", "reach",
        cause->folder ? reach_advice(judge, cause, folders) : NULL, "get_cuda", cuda_advice(judge, cause, cuda), NULL);
    path_add_once(ctx, &finding->paths, cause->folder);
    EACH (const char, folder, folders) {
        path_add_once(ctx, &finding->paths, folder);
    }
    if (load->importer) {
        path_add_once(ctx, &finding->paths, load->importer->path);
    }
    finding->scope = is_cudnn ? SCOPE_CUDNN_FILES : SCOPE_ELSEWHERE;
    if (!cause->required) {
        finding->severity = SEVERITY_WARNING;
    }
}

// pip keeps each library in a folder of its own, and that is still one cause.
static bool same_cause(const Cause *a, const Cause *b) {
    return str_equal(a->id, b->id) &&
           (str_starts(a->id, "pip-") || path_equal(str_or(a->folder, ""), str_or(b->folder, "")) ||
            str_equal(a->id, "cuda-version-mismatch"));
}

void judge_missing(Judge *judge, List failures) {
    Context *ctx = judge->ctx;
    List causes = {0};
    EACH (const Load, load, failures) {
        if (load->outcome != LOAD_NOT_FOUND) {
            continue;
        }
        Cause found = find_cause(judge, load);
        // The cuBLAS of a cuDNN that is built for the wrong CUDA is a symptom; the driver has its own rule.
        if (!found.id || (cuda_component(load_name(load)) && is_below_cudnn(ctx, load) &&
                          findings_have(judge->findings, "cudnn-built-for-other-cuda"))) {
            continue;
        }
        Cause *cause = NULL;
        EACH (Cause, earlier, causes) {
            cause = same_cause(earlier, &found) ? earlier : cause;
        }
        if (!cause) {
            cause = NEW(ctx, Cause);
            *cause = found;
            list_add(ctx, &causes, cause);
        }
        str_add_once(ctx, &cause->names, load_name(load));
        list_add(ctx, &cause->paths, path_join(ctx, found.folder, load_name(load)));
        cause->required |= load->action->need == NEED_REQUIRED;
    }
    EACH (const Cause, cause, causes) {
        report_cause(judge, cause);
    }
}
