#include "releases/store/release.h"

#include "core/os/digest.h"
#include "releases/archive/cuda_package.h"

Release *release_of_toolkit(Context *ctx, Version cuda, Platform platform, const char *root, const char *libraries) {
    Release *release = NEW(ctx, Release);
    *release = (Release){.build = {.is_cuda = true, .cuda = cuda, .platform = platform},
                         .kind = RELEASE_TOOLKIT,
                         .id = str_format(ctx, "cuda@%s", version_text(ctx, cuda)),
                         .folder = root,
                         .toolkit_libraries = libraries};
    return release;
}

static bool file_is_whole(Context *ctx, const PackageFile *file, Scrutiny scrutiny) {
    FileInfo info = os_stat(ctx, file->path);
    if (info.kind != FILE_REGULAR || (!file->link && info.size != file->size)) {
        return false;
    }
    if (file->link || scrutiny == BY_SIZE) {
        return true;
    }
    const char *hash = NULL;
    if (scrutiny == BY_STAMP) {
        hash = remembered_hash(ctx, os_file_stamp(ctx, file->path));
    }
    if (hash) {
        return str_equal(hash, file->sha256);
    }

    hash = hash_if_readable(ctx, file->path);
    // Its stamp must stop vouching for it, or installing it again would change nothing.
    if (hash && scrutiny == BY_BYTES && !str_equal(hash, file->sha256)) {
        os_touch(ctx, file->path);
    }
    return str_equal(hash, file->sha256);
}

bool release_is_whole(Context *ctx, const Release *release, Scrutiny scrutiny) {
    if (release->problem) {
        return false;
    }

    EACH (const PackageFile, file, release->files) {
        if (!file_is_whole(ctx, file, scrutiny)) {
            return false;
        }
    }
    return true;
}

const char *release_fingerprint(Context *ctx, const Release *release) {
    StringList lines = {0};
    EACH (const PackageFile, file, release->files) {
        list_add(ctx, &lines, str_format(ctx, "%s\t%s", file->relative, str_or(file->link, file->sha256)));
    }
    str_sort(lines);
    return hash_bytes(ctx, bytes_of(str_join(ctx, lines, "\n")));
}

const char *release_label(Context *ctx, const Release *release) {
    return build_label(ctx, release->build);
}

static const char *library_folder_under(Context *ctx, const Release *release, const char *root) {
    BuildId build = release->build;
    if (release->kind == RELEASE_TOOLKIT && release->toolkit_libraries) {
        return release->toolkit_libraries;
    }
    if (build.is_cuda) {
        return path_join(ctx, root, cuda_library_folder(build.cuda, build.platform));
    }
    return path_join(ctx, root, build.platform.system == SYSTEM_WINDOWS ? "bin" : "lib");
}

const char *release_library_folder(Context *ctx, const Release *release) {
    return library_folder_under(ctx, release, release->folder);
}

const char *release_present_library_folder(Context *ctx, const Release *release) {
    return library_folder_under(ctx, release, release->kind == RELEASE_STAGED ? release->staged : release->folder);
}

Version release_version(const Release *release) {
    return build_version(release->build);
}

const char *release_set_name(Context *ctx, const Release *release) {
    return str_format(ctx, "%s%d", build_product(release->build), release_version(release).part[0]);
}

static bool has_ingredient(const Release *release, const char *sha256) {
    EACH (const Ingredient, own, release->source.ingredients) {
        if (str_equal(own->sha256, sha256)) {
            return true;
        }
    }
    return false;
}

bool release_has_ingredients(const Release *release, IngredientList ingredients) {
    EACH (const Ingredient, wanted, ingredients) {
        if (!has_ingredient(release, wanted->sha256)) {
            return false;
        }
    }
    return true;
}

const PackageFile *release_file(const Release *release, const char *name) {
    return file_named(release->files, name);
}

StringList release_path_folders(Context *ctx, const Release *release) {
    StringList folders = {0};
    if (release->kind == RELEASE_TOOLKIT || release_file(release, "nvcc") || release_file(release, "nvcc.exe")) {
        list_add(ctx, &folders, path_join(ctx, release->folder, "bin"));
    }
    path_add_once(ctx, &folders, release_library_folder(ctx, release));
    return folders;
}

BuildIdList release_builds(Context *ctx, ReleaseList releases) {
    BuildIdList builds = {0};
    EACH (const Release, release, releases) {
        list_add(ctx, &builds, &release->build);
    }
    return builds;
}

FileSet release_files(const Release *release) {
    return (FileSet){release->build, release->files, release->id};
}

const PackageFile *file_named(PackageFileList files, const char *name) {
    EACH (const PackageFile, file, files) {
        if (str_equal_fold(path_name(file->relative), name)) {
            return file;
        }
    }
    return NULL;
}

const char *file_set_main_library(Context *ctx, FileSet set, const char *folder) {
    if (!set.build.is_cuda) {
        return path_join(ctx, folder,
                         part_file_name(ctx, set.build.platform.system, FRONT_PART, set.build.cudnn.part[0]));
    }

    const char *last = folder;
    EACH (const PackageFile, file, set.files) {
        if (file->role == ROLE_LIBRARY) {
            last = path_join(ctx, folder, path_name(file->relative));
        }
    }
    return last;
}

json_t *describe_download(Context *ctx, BuildId build, const char *sha256) {
    json_t *object = json_object();
    put_text(object, "id", NULL);
    put_text(object, "product", build_product(build));
    put_text(object, "label", build_label(ctx, build));
    put_version(ctx, object, "cudnn", build.cudnn);
    put_version(ctx, object, "cuda", build.cuda);
    put_text(object, "platform", platform_name(build.platform));
    put_text(object, "path", NULL);
    put_number(object, "size", 0);
    put_text(object, "verdict", NULL);
    put_text(object, "sha256", sha256);
    return object;
}

json_t *describe_release(Context *ctx, const Release *release) {
    json_t *object = describe_download(ctx, release->build, release->source.sha256);
    put_text(object, "id", release->id);
    put_text(object, "path", release->folder);
    put_number(object, "size", release->size);
    put_text(object, "verdict", release->source.verdict);
    return object;
}
