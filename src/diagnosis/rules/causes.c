#include "diagnosis/rules/causes.h"

#include "diagnosis/survey/stored_path.h"

#include <string.h>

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
            *cause = (Cause){.id = FINDING_PATH_ENTRY_QUOTED, .folder = bare, .detail = entry, .load = cause->load};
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
            FindingId id = str_match(folder, "*?bin?bin|*?lib64?lib64|*?lib?lib") ? FINDING_FOLDER_COPIED_INTO_ITSELF
                                                                                  : FINDING_PATH_ONE_LEVEL_OFF;
            if (str_match(folder, "*\\bin\\x64") && cuda_component(name)) {
                id = FINDING_CUDA13_FOLDER;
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
        const char *folders;
        FindingId id;
    } places[] = {
        {"*/nvidia/cu##/bin/x86_64|*/Library/bin/x64", FINDING_CUDA13_FOLDER},
        {"*-packages/nvidia/*", FINDING_PIP_LIBS_NOT_ON_LOADER_PATH},
        {"*/torch/lib", FINDING_ONLY_IN_TORCH},
        {"*/bin/bin", FINDING_FOLDER_COPIED_INTO_ITSELF},
    };
    const char *name = load_name(cause->load);
    List holders = folders_with(judge, cause->load);
    cause->folder =
        judge->system == SYSTEM_WINDOWS ? first_holding(judge, judge->run->process->search_path, name, "*") : NULL;
    cause->id = judge->survey->target->python ? FINDING_PYTHON_IGNORES_PATH : FINDING_SEARCH_IGNORES_PATH;
    if (cause->folder) {
        return true;
    }
    cause->folder = first_holding(judge, stored_path(judge->machine), name, "*");
    cause->id = FINDING_STALE_PROCESS_ENVIRONMENT;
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
        cause->id = toolkit_holding(judge->machine, judge->survey->toolkits, folder) ? FINDING_TOOLKIT_NOT_ON_PATH
                                                                                     : FINDING_LIBRARY_NOT_ON_PATH;
        if (stored) {
            *cause = (Cause){
                .id = FINDING_STORED_NOT_PLACED,
                .folder = folder,
                .detail = list_at(str_split(judge->ctx, folder + strlen(machine_store(judge->machine)), "/\\"), 0),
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
    *cause = (Cause){.id = FINDING_UNVERSIONED_SO_MISSING,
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
    bool is_front = str_equal(part.part, FRONT_PART);
    EACH (const CudnnSet, set, judge->run->sets) {
        if (is_front || set->major != part.version.part[0] || !set->front->path) {
            continue;
        }
        const char *folder = is_vendored_front(set->front) ? NULL : path_parent(ctx, set->front->path);
        EACH (const Load, sibling, set->parts) {
            folder = sibling->path ? path_parent(ctx, sibling->path) : folder;
        }
        if (folder || (!other_major && !other_cuda)) {
            *cause = (Cause){.id = folder ? FINDING_INCOMPLETE_CUDNN : FINDING_ONLY_FRONT_BUNDLED,
                             .folder = str_or(folder, path_parent(ctx, set->front->path)),
                             .detail = str_format(ctx, "%d", set->major),
                             .load = cause->load};
            return;
        }
    }
    if (other_cuda && other_cuda->cuda.count) {
        *cause = (Cause){.id = FINDING_ONLY_OTHER_CUDA_BUILD,
                         .folder = other_cuda->folder,
                         .detail = version_text(ctx, other_cuda->cuda),
                         .load = cause->load};
    } else if (other_major) {
        *cause = (Cause){.id = FINDING_CUDNN_MAJOR_MISMATCH,
                         .folder = other_major->folder,
                         .detail = version_text(ctx, other_major->version),
                         .load = cause->load};
    } else {
        *cause = (Cause){.id = FINDING_CUDNN_NOT_FOUND, .load = cause->load};
    }
}

static void explain_cuda(const Judge *judge, Cause *cause) {
    Context *ctx = judge->ctx;
    Version needed = consumer_cuda(judge, load_framework(judge->run, cause->load));
    Version named = cuda_of_library(ctx, load_name(cause->load));
    if (named.count && !version_agrees(needed, named)) {
        needed = named;
    }
    *cause = (Cause){.id = FINDING_CUDA_NOT_FOUND, .load = cause->load};
    EACH (const char, folder, judge->survey->library_folders) {
        EACH (const char, path,
              machine_find(judge->machine, folder, "cudart64_*.dll|cublas*64_*.dll|libcudart.so.*|libcublas*.so.*")) {
            Version there = cuda_of_library(ctx, path_name(path));
            if (!cause->folder && version_conflicts(there, cuda_series(needed))) {
                *cause = (Cause){.id = FINDING_CUDA_VERSION_MISMATCH,
                                 .folder = folder,
                                 .detail = version_text(ctx, there),
                                 .load = cause->load};
            }
        }
    }
    if (cause->folder) {
        return;
    }

    EACH (const Toolkit, toolkit, judge->survey->toolkits) {
        if (version_conflicts(toolkit->version, cuda_series(needed))) {
            *cause = (Cause){.id = FINDING_CUDA_VERSION_MISMATCH,
                             .folder = toolkit->root,
                             .detail = version_text(ctx, version_cut(toolkit->version, 2)),
                             .load = cause->load};
        }
    }
}

// Fetching one part from another copy would mix releases.
static bool has_loaded_siblings(const Judge *judge, const Load *load) {
    EACH (const CudnnSet, set, judge->run->sets) {
        if (!list_has(set->parts, load)) {
            continue;
        }
        EACH (const Load, sibling, set->parts) {
            if (sibling->path &&
                !machine_is_file(judge->machine,
                                 path_join(judge->ctx, path_parent(judge->ctx, sibling->path), load_name(load)))) {
                return true;
            }
        }
    }
    return false;
}

Cause find_cause(const Judge *judge, const Load *load) {
    static const FindingId plain_ids[] = {[FAMILY_DRIVER] = FINDING_NONE,
                                          [FAMILY_OTHER] = FINDING_LIBRARY_NOT_FOUND,
                                          [FAMILY_ZLIB] = FINDING_ZLIBWAPI_MISSING,
                                          [FAMILY_MSVC] = FINDING_MSVC_RUNTIME};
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
        cause = (Cause){.id = plain_ids[family], .load = load};
    }
    return cause;
}
