#include "releases/store/release.h"

#include "core/os/digest.h"
#include "releases/archive/cuda_package.h"

static bool file_is_whole(Context *ctx, const PackageFile *file, Scrutiny scrutiny) {
    FileInfo info = os_stat(ctx, file->path);
    if (info.kind != FILE_REGULAR || (!file->link && info.size != file->size)) {
        return false;
    }
    if (file->link || scrutiny == BY_SIZE) {
        return true;
    }
    const char *hash = scrutiny == BY_STAMP ? known_hash(ctx, file->path) : hash_file(ctx, file->path);
    // Its stamp must stop vouching for it, or installing it again would change nothing.
    if (hash && scrutiny == BY_BYTES && !str_equal(hash, file->sha256)) {
        os_touch(ctx, file->path);
    }
    return str_equal(hash, file->sha256);
}

bool release_is_whole(Context *ctx, const Release *release, Scrutiny scrutiny) {
    Error earlier = ctx->error;
    bool whole = !release->problem;
    EACH (const PackageFile, file, release->files) {
        whole = whole && file_is_whole(ctx, file, scrutiny);
    }
    ctx->error = earlier;
    return whole;
}

const char *release_fingerprint(Context *ctx, const Release *release) {
    List lines = {0};
    EACH (const PackageFile, file, release->files) {
        list_add(ctx, &lines, str_format(ctx, "%s\t%s", file->relative, str_or(file->link, file->sha256)));
    }
    str_sort(lines);
    return hash_bytes(ctx, bytes_of(str_join(ctx, lines, "\n")));
}

const char *release_label(Context *ctx, const Release *release) {
    if (release->is_cuda) {
        return str_format(ctx, "CUDA %s", version_text(ctx, release->cuda));
    }
    const char *cudnn = str_format(ctx, "cuDNN %s", version_text(ctx, release->cudnn));
    return release->cuda.count ? str_format(ctx, _("%s for CUDA %s"), cudnn, version_text(ctx, release->cuda)) : cudnn;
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

List release_path_folders(Context *ctx, const Release *release) {
    const char *programs = path_join(ctx, release->folder, "bin");
    bool has_programs =
        release->toolkit_libraries || release_file(release, "nvcc") || release_file(release, "nvcc.exe");
    List folders = list_of(ctx, has_programs ? programs : NULL);
    path_add_once(ctx, &folders, release_library_folder(ctx, release));
    return folders;
}

json_t *describe_release(Context *ctx, const Release *release) {
    json_t *object = json_object();
    put_text(object, "id", release->id);
    put_text(object, "product", release->is_cuda ? "cuda" : "cudnn");
    put_text(object, "label", release_label(ctx, release));
    put_version(ctx, object, "cudnn", release->cudnn);
    put_version(ctx, object, "cuda", release->cuda);
    put_text(object, "platform", platform_name(release->platform));
    put_text(object, "path", release->folder);
    put_number(object, "size", release->size);
    put_text(object, "verdict", release->verdict);
    put_text(object, "sha256", release->source_sha256);
    return object;
}
