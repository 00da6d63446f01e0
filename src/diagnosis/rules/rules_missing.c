// Libraries that are missing for one reason make one finding.
#include "diagnosis/rules/causes.h"

static const char *name_list(Context *ctx, List names) {
    if (names.count > 3) {
        return str_format(ctx, _("%s and %zu more libraries"), (char *)list_at(names, 0), names.count - 1);
    }
    return str_join(ctx, names, ", ");
}

// What makes the files in `folder` reachable for this target.
static Advice reach_advice(const Judge *judge, const Cause *cause, List folders) {
    Context *ctx = judge->ctx;
    const Target *target = judge->survey->target;
    bool placeable = target->python || (judge->system == SYSTEM_WINDOWS && target->programs.count);
    if (placeable && family_is_nvidia(library_family(ctx, load_name(cause->load)))) {
        return advice(judge->findings, "reach-by-fix", NULL);
    }
    bool ignores_path = judge->system == SYSTEM_WINDOWS && target->python &&
                        (cause->load->action->flags & SEARCH_DEFAULT_FOLDERS || target->python->packaged);
    List added = {0};
    EACH (const char, folder, folders) {
        list_add(ctx, &added, str_format(ctx, "os.add_dll_directory(r\"%s\")", folder));
    }
    return advice(judge->findings, ignores_path ? "reach-by-added-folder" : "reach-by-variable", "prepend",
                  prepend_command(judge, str_join(ctx, folders, entry_separator(judge->system))), "calls",
                  str_join(ctx, added, "; "), NULL);
}

// NVIDIA's separate archives start with CUDA 11.
static Advice cuda_advice(const Judge *judge, Version cuda) {
    const char *by_download = judge->survey->target->kind == TARGET_STORED ? "cuda-by-install" : "cuda-by-fix";
    const char *by_installer = judge->system == SYSTEM_WINDOWS ? "cuda-by-toolkit" : "cuda-by-runfile";
    return advice(judge->findings, cuda.part[0] >= 11 ? by_download : by_installer, "cuda",
                  str_or(version_text(judge->ctx, cuda), _("as its makers name it")), NULL);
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

    bool lacks_cuda = cause->id == FINDING_CUDA_NOT_FOUND || cause->id == FINDING_CUDA_VERSION_MISMATCH;
    Advice way_out = lacks_cuda ? cuda_advice(judge, cuda) : reach_advice(judge, cause, folders);
    Finding *finding =
        report(judge->findings, cause->id, "names", name_list(ctx, cause->names), "name", load_name(load), "needer",
               user ? framework_label(ctx, user) : needer(judge, load), "folder", cause->folder, "detail",
               cause->detail, "major", version_text(ctx, version_cut(major, 1)), "cuda",
               cuda.count ? version_text(ctx, cuda_series(cuda)) : _("the program's version"),
               lacks_cuda ? "get_cuda" : "reach", way_out.text, NULL);
    take_advice(finding, way_out);
    finding->subject = cause->folder;
    EACH (const char, name, cause->names) {
        str_add_once(ctx, &finding->libraries, name);
    }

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
    if (a->id != b->id) {
        return false;
    }
    return a->id == FINDING_PIP_LIBS_NOT_ON_LOADER_PATH || a->id == FINDING_CUDA_VERSION_MISMATCH ||
           path_equal(str_or(a->folder, ""), str_or(b->folder, ""));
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
        if (found.id == FINDING_NONE || (cuda_component(load_name(load)) && is_below_cudnn(ctx, load) &&
                                         findings_have(judge->findings, CODE_CUDNN_BUILT_FOR_OTHER_CUDA))) {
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
