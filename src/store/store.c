#include "store/store.h"

#include "archive/cuda_package.h"
#include "store/manifest.h"

#include <string.h>

static int by_version(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    int order = first->is_cuda != second->is_cuda ? first->is_cuda - second->is_cuda
                                                  : version_compare(first->cudnn, second->cudnn);
    if (!order) {
        order = version_compare(first->cuda, second->cuda);
    }
    return order ? order : (first->time > second->time) - (first->time < second->time);
}

List store_releases(Context *ctx, const char *store) {
    List names = {0};
    List releases = {0};
    os_list(ctx, store, &names);
    EACH (const char, name, names) {
        if (str_match(name, "cudnn-#*|cuda-#*") && !str_after(name, ".cudnnctl-")) {
            list_add(ctx, &releases, manifest_read(ctx, path_join(ctx, store, name)));
        }
    }
    list_sort(releases, by_version);
    return releases;
}

Version wanted_version(Context *ctx, const char *wanted, bool *is_cuda) {
    *is_cuda = str_match(wanted, "cuda@*|cuda#*");
    const char *number = str_match(wanted, "#*|v#*|cuda@#*|cuda#*|cudnn@#*") ? strpbrk(wanted, "0123456789") : NULL;
    Version version = version_parse(number);
    const char *rest = version.count ? str_after(number, version_text(ctx, version)) : NULL;
    return str_equal(rest, "") || (!*is_cuda && str_match(rest, "+cuda##|+cuda##.#|+cuda#.#")) ? version : (Version){0};
}

List store_matching(Context *ctx, const char *store, const char *wanted, Version cuda) {
    bool is_cuda;
    Version version = wanted_version(ctx, wanted, &is_cuda);
    cuda = strchr(wanted, '+') ? version_find(strchr(wanted, '+')) : cuda;
    List matching = {0};
    EACH (const Release, release, store_releases(ctx, store)) {
        if (str_equal_fold(release->id, wanted) ||
            (release->is_cuda == is_cuda && version_agrees(release_version(release), version) &&
             (!cuda.count || is_cuda || version_agrees(release->cuda, cuda)))) {
            list_add(ctx, &matching, release);
        }
    }
    return matching;
}

bool release_is_whole(Context *ctx, const Release *release, bool by_hash) {
    Error earlier = ctx->error;
    bool whole = !release->problem;
    EACH (const PackageFile, file, release->files) {
        FileInfo info = os_stat(ctx, file->path);
        whole = whole && info.kind == FILE_REGULAR &&
                (file->link ||
                 (info.size == file->size && (!by_hash || str_equal(hash_file(ctx, file->path), file->sha256))));
    }
    // A stamp did not show this damage.
    if (!whole && by_hash) {
        distrust_stamps(ctx);
    }
    ctx->error = earlier;
    return whole;
}

const char *release_label(Context *ctx, const Release *release) {
    if (release->is_cuda) {
        return str_format(ctx, "CUDA %s", version_text(ctx, release->cuda));
    }
    const char *cudnn = str_format(ctx, "cuDNN %s", version_text(ctx, release->cudnn));
    return release->cuda.count ? str_format(ctx, "%s for CUDA %s", cudnn, version_text(ctx, release->cuda)) : cudnn;
}

const char *release_library_folder(Context *ctx, const Release *release) {
    if (release->is_cuda) {
        return str_or(release->toolkit_libraries,
                      path_join(ctx, release->folder, cuda_library_folder(release->cuda, release->platform)));
    }
    return path_join(ctx, release->folder, release->platform.system == SYSTEM_WINDOWS ? "bin" : "lib");
}

Version release_version(const Release *release) {
    return release->is_cuda ? release->cuda : release->cudnn;
}

const char *release_set_name(Context *ctx, const Release *release) {
    return str_format(ctx, "%s%d", release->is_cuda ? "cuda" : "cudnn", release_version(release).part[0]);
}

bool release_has_ingredients(const Release *release, List ingredients) {
    size_t found = 0;
    EACH (const Ingredient, wanted, ingredients) {
        bool has = false;
        EACH (const Ingredient, own, release->ingredients) {
            has |= str_equal(own->sha256, wanted->sha256);
        }
        found += has;
    }
    return found == ingredients.count;
}

const PackageFile *release_file(const Release *release, const char *name) {
    EACH (const PackageFile, file, release->files) {
        if (str_equal_fold(path_name(file->relative), name)) {
            return file;
        }
    }
    return NULL;
}

const char *release_front(Context *ctx, const Release *release, const char *folder) {
    const char *front =
        release->is_cuda ? NULL : part_file_name(ctx, release->platform.system, FRONT_PART, release->cudnn.part[0]);
    EACH (const PackageFile, file, release->is_cuda ? release->files : (List){0}) {
        front = file->role == ROLE_LIBRARY ? path_name(file->relative) : front;
    }
    return front ? path_join(ctx, folder, front) : folder;
}
