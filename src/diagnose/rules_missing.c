// Why a library was not found. Libraries that are missing for one reason make one finding.
#include "diagnose/rules.h"

#include <string.h>

typedef struct {
    const char *id;
    const char *folder; // where the file is instead
    const char *detail; // a PATH entry, or the version that is there
    const Load *load;
    List names, paths;
    bool required;
} Cause;

static bool is_usable(const Judge *judge, const char *path) {
    if (!machine_is_file(judge->machine, path)) {
        return false;
    }
    const Binary *binary = machine_binary(judge->machine, path);
    return binary->state == BINARY_WHOLE && platform_equal(binary->platform, judge->survey->target->platform);
}

static const char *first_holding(const Judge *judge, List folders, const char *name, const char *pattern) {
    EACH (const char, folder, folders) {
        if (str_match(str_replace(judge->ctx, folder, "\\", "/"), pattern) &&
            is_usable(judge, path_join(judge->ctx, folder, name))) {
            return folder;
        }
    }
    return NULL;
}

// A lone front library is no copy to point anyone to, and nor is a build for another CUDA.
static List folders_with(const Judge *judge, const Load *load) {
    const char *name = load_name(load);
    PartName part = loaded_part(judge->ctx, name);
    Version cuda = version_cut(consumer_cuda(judge, load_framework(judge->run, load)), 1);
    EACH (const CudnnSet, set, judge->run->sets) {
        if (list_has(set->parts, load)) {
            cuda = version_cut(consumer_cuda(judge, set->user), 1);
        }
    }
    List folders = {0};
    EACH (const char, folder, judge->survey->library_folders) {
        if (!is_usable(judge, path_join(judge->ctx, folder, name))) {
            continue;
        }
        const Copy *copy = part.role == ROLE_LIBRARY ? copy_in(judge->machine, folder, part.version.part[0]) : NULL;
        if (!copy || !((copy->missing.count && copy->parts.count == 1) || version_conflicts(copy->cuda, cuda))) {
            list_add(judge->ctx, &folders, folder);
        }
    }
    return folders;
}

static bool found_by_wrong_entry(const Judge *judge, List holders, Cause *cause) {
    Context *ctx = judge->ctx;
    const char *name = load_name(cause->load);
    EACH (const char, entry,
          str_split(ctx, judge->system == SYSTEM_WINDOWS ? machine_variable(judge->machine, "PATH") : NULL, ";")) {
        const char *bare = str_trim(ctx, str_replace(ctx, entry, "\"", ""));
        if (!str_equal(bare, entry) && path_is_absolute(bare) && is_usable(judge, path_join(ctx, bare, name))) {
            *cause = (Cause){.id = "path-entry-quoted", .folder = bare, .detail = entry, .load = cause->load};
            return true;
        }
    }
    EACH (const char, folder, holders) {
        const char *parent = folder;
        for (int up = 0; up < 3 && !str_after(folder, "site-packages"); up++) {
            parent = path_parent(ctx, parent);
            if (!path_in(judge->run->process->search_path, parent)) {
                continue;
            }
            const char *id = str_match(folder, "*?bin?bin|*?lib64?lib64|*?lib?lib") ? "folder-copied-into-itself"
                                                                                    : "path-one-level-off";
            if (str_match(folder, "*\\bin\\x64") && cuda_component(name)) {
                id = "cuda13-folder";
            }
            *cause = (Cause){.id = id, .folder = folder, .detail = parent, .load = cause->load};
            return true;
        }
    }
    return false;
}

// The file is on this computer, but not where the search goes.
static bool found_elsewhere(const Judge *judge, Cause *cause) {
    static const struct {
        const char *folders, *id;
    } places[] = {
        {"*/nvidia/cu##/bin/x86_64|*/Library/bin/x64", "cuda13-folder"},
        {"*-packages/nvidia/*", "pip-libs-not-on-loader-path"},
        {"*/torch/lib", "only-in-torch"},
        {"*/bin/bin", "folder-copied-into-itself"},
    };
    const char *name = load_name(cause->load);
    List holders = folders_with(judge, cause->load);
    cause->folder =
        judge->system == SYSTEM_WINDOWS ? first_holding(judge, judge->run->process->search_path, name, "*") : NULL;
    cause->id = judge->survey->target->python ? "python-ignores-path" : "search-ignores-path";
    if (cause->folder) {
        return true;
    }
    cause->folder = first_holding(judge, stored_path(judge->machine), name, "*");
    cause->id = "stale-process-environment";
    if (cause->folder || found_by_wrong_entry(judge, holders, cause)) {
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        cause->folder = first_holding(judge, holders, name, places[i].folders);
        cause->id = places[i].id;
        cause->detail = cause->folder ? path_parent(judge->ctx, cause->folder) : NULL;
        if (cause->folder) {
            return true;
        }
    }
    EACH (const char, folder, holders) {
        // Other environments' and programs' copies are theirs.
        bool stored = path_is_inside(folder, machine_store(judge->machine));
        if (!stored && str_after(folder, HOOK_PACKAGE)) {
            continue;
        }
        cause->folder = folder;
        cause->id = toolkit_holding(judge->machine, judge->survey->toolkits, folder) ? "toolkit-not-on-path"
                                                                                     : "library-not-on-path";
        if (stored) {
            *cause = (Cause){.id = "stored-not-placed",
                             .folder = folder,
                             .detail = path_name(path_parent(judge->ctx, folder)),
                             .load = cause->load};
        }
        return true;
    }
    return false;
}

static bool only_versioned_exists(const Judge *judge, Cause *cause) {
    const char *name = load_name(cause->load);
    List folders = judge->survey->library_folders;
    if (!str_match(name, "lib*.so")) {
        return false;
    }
    EACH (const Place, place, cause->load->places) {
        list_add(judge->ctx, &folders, place->folder);
    }
    List versioned = machine_cached_libraries(judge->machine, str_format(judge->ctx, "%s.*", name),
                                              judge->survey->target->platform.arch);
    EACH (const char, folder, folders) {
        list_add_all(judge->ctx, &versioned,
                     machine_find(judge->machine, folder, str_format(judge->ctx, "%s.#*", name)));
    }
    if (!versioned.count) {
        return false;
    }
    *cause = (Cause){.id = "unversioned-so-missing",
                     .folder = path_parent(judge->ctx, list_at(versioned, 0)),
                     .detail = list_at(versioned, 0),
                     .load = cause->load};
    return true;
}

static void explain_cudnn(const Judge *judge, Cause *cause) {
    Context *ctx = judge->ctx;
    PartName part = loaded_part(ctx, load_name(cause->load));
    const Copy *other_major = NULL;
    const Copy *other_cuda = NULL;
    EACH (const Copy, copy, judge->survey->copies) {
        if (copy->missing.count && copy->parts.count == 1) {
            continue;
        }
        if (!other_major && version_conflicts((Version){1, {copy->major}}, part.version)) {
            other_major = copy;
        }
        if (copy->major == part.version.part[0] && !copy->missing.count && is_usable(judge, list_at(copy->paths, 0)) &&
            !str_after(copy->folder, HOOK_PACKAGE)) {
            other_cuda = copy;
        }
    }
    EACH (const CudnnSet, set, str_equal(part.part, FRONT_PART) ? (List){0} : judge->run->sets) {
        if (set->major != part.version.part[0] || !set->front->path) {
            continue;
        }
        const char *folder = is_vendored_front(set->front) ? NULL : path_parent(ctx, set->front->path);
        EACH (const Load, sibling, set->parts) {
            folder = sibling->path ? path_parent(ctx, sibling->path) : folder;
        }
        if (folder || (!other_major && !other_cuda)) {
            *cause = (Cause){.id = folder ? "incomplete-cudnn" : "only-front-bundled",
                             .folder = str_or(folder, path_parent(ctx, set->front->path)),
                             .detail = str_format(ctx, "%d", set->major),
                             .load = cause->load};
            return;
        }
    }
    if (other_cuda && other_cuda->cuda.count) {
        *cause = (Cause){.id = "only-other-cuda-build",
                         .folder = other_cuda->folder,
                         .detail = version_text(ctx, other_cuda->cuda),
                         .load = cause->load};
    } else if (other_major) {
        *cause = (Cause){.id = "cudnn-major-mismatch",
                         .folder = other_major->folder,
                         .detail = version_text(ctx, other_major->version),
                         .load = cause->load};
    } else {
        *cause = (Cause){.id = "cudnn-not-found", .load = cause->load};
    }
}

static void explain_cuda(const Judge *judge, Cause *cause) {
    Context *ctx = judge->ctx;
    Version needed = consumer_cuda(judge, load_framework(judge->run, cause->load));
    Version named = cuda_of_library(ctx, load_name(cause->load));
    if (named.count && !version_agrees(needed, named)) {
        needed = named;
    }
    *cause = (Cause){.id = "cuda-not-found", .load = cause->load};
    EACH (const char, folder, judge->survey->library_folders) {
        EACH (const char, path,
              machine_find(judge->machine, folder, "cudart64_*.dll|cublas*64_*.dll|libcudart.so.*|libcublas*.so.*")) {
            Version there = cuda_of_library(ctx, path_name(path));
            if (!cause->folder && version_conflicts(there, cuda_series(needed))) {
                *cause = (Cause){.id = "cuda-version-mismatch",
                                 .folder = folder,
                                 .detail = version_text(ctx, there),
                                 .load = cause->load};
            }
        }
    }
    EACH (const Toolkit, toolkit, cause->folder ? (List){0} : judge->survey->toolkits) {
        if (version_conflicts(toolkit->version, cuda_series(needed))) {
            *cause = (Cause){.id = "cuda-version-mismatch",
                             .folder = toolkit->root,
                             .detail = version_text(ctx, version_cut(toolkit->version, 2)),
                             .load = cause->load};
        }
    }
}

// Fetching one part from another copy would mix releases.
static bool has_loaded_siblings(const Judge *judge, const Load *load) {
    EACH (const CudnnSet, set, judge->run->sets) {
        EACH (const Load, sibling, list_has(set->parts, load) ? set->parts : (List){0}) {
            if (sibling->path &&
                !machine_is_file(judge->machine,
                                 path_join(judge->ctx, path_parent(judge->ctx, sibling->path), load_name(load)))) {
                return true;
            }
        }
    }
    return false;
}

static Cause explain(const Judge *judge, const Load *load) {
    static const char *const plain_ids[] = {
        [FAMILY_OTHER] = "library-not-found", [FAMILY_ZLIB] = "zlibwapi-missing", [FAMILY_MSVC] = "msvc-runtime"};
    Family family = library_family(judge->ctx, load_name(load));
    Cause cause = {.load = load};
    if (family != FAMILY_MSVC && !path_is_absolute(load->name) && !has_loaded_siblings(judge, load) &&
        found_elsewhere(judge, &cause)) {
        return cause;
    }
    if (only_versioned_exists(judge, &cause)) {
        return cause;
    }
    if (family == FAMILY_CUDNN) {
        explain_cudnn(judge, &cause);
    } else if (family == FAMILY_CUDA) {
        explain_cuda(judge, &cause);
    } else {
        cause = (Cause){.id = family == FAMILY_DRIVER ? NULL : plain_ids[family], .load = load};
    }
    return cause;
}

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
        Cause found = explain(judge, load);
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
