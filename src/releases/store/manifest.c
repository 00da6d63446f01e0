#include "releases/store/manifest.h"

#include "core/base/json.h"
#include "core/os/digest.h"
#include "releases/archive/cuda_package.h"

#include <string.h>

enum { LARGEST_MANIFEST = 4 * 1024 * 1024 };

static void put_source(json_t *object, const Provenance *source) {
    put_text(object, "name", source->name);
    put_text(object, "path", source->path);
    put_text(object, "sha256", source->sha256);
    put_number(object, "size", source->size);
    put_text(object, "verdict", source->verdict);
    EACH (const Ingredient, ingredient, source->ingredients) {
        json_t *record = append_object(put_array(object, "archives"));
        put_text(record, "component", ingredient->component);
        put_text(record, "name", ingredient->name);
        put_text(record, "sha256", ingredient->sha256);
    }
}

static void put_file(Context *ctx, json_t *record, const PackageFile *file, const char *folder) {
    put_text(record, "path", file->relative);
    if (file->link) {
        put_text(record, "link", file->link);
        return;
    }
    put_text(record, "sha256", file->sha256);
    put_number(record, "size", file->size);
    put_text(record, "stamp", os_file_stamp(ctx, path_join(ctx, folder, file->relative)));
}

const char *manifest_text(Context *ctx, const Release *release) {
    json_t *manifest = json_keep(ctx, json_object());
    put_number(manifest, "format", STORE_FORMAT);
    put_text(manifest, "product", build_product(release->build));
    put_version(ctx, manifest, "cudnn", release->build.cudnn);
    put_version(ctx, manifest, "cuda", release->build.cuda);
    put_text(manifest, "platform", platform_name(release->build.platform));
    put_number(manifest, "time", release->time);
    put_source(put(manifest, "source", json_object()), &release->source);
    EACH (const PackageFile, file, release->files) {
        put_file(ctx, append_object(put_array(manifest, "files")), file, release->staged);
    }
    return json_print(ctx, manifest);
}

static Provenance read_source(Context *ctx, const json_t *object) {
    Provenance source = {.name = get_text(object, "name"),
                         .path = get_text(object, "path"),
                         .sha256 = get_text(object, "sha256"),
                         .size = get_number(object, "size"),
                         .verdict = get_text(object, "verdict")};
    EACH (const json_t, record, get_items(ctx, object, "archives")) {
        Ingredient *ingredient = NEW(ctx, Ingredient);
        *ingredient = (Ingredient){get_text(record, "component"), get_text(record, "name"), get_text(record, "sha256")};
        list_add(ctx, &source.ingredients, ingredient);
    }
    return source;
}

static bool belongs_to_cuda(Context *ctx, const PackageFile *file) {
    if (!path_is_plain(ctx, file->relative)) {
        return false;
    }
    if (file->link) {
        return path_is_plain(ctx, file->link) && !strchr(file->link, '/');
    }
    return file->sha256 != NULL;
}

static bool belongs_to_cudnn(Context *ctx, const PackageFile *file) {
    bool is_part =
        file->role != ROLE_NONE && str_match(path_parent(ctx, file->relative), "bin|include|lib|lib/x64|lib/arm64");
    if (!is_part && !str_equal(file->relative, "LICENSE")) {
        return false;
    }
    if (file->link) {
        return part_name_parse(ctx, file->link).role != ROLE_NONE;
    }
    return file->sha256 != NULL;
}

// An elevated run reads the user's store, so a manifest may name nothing but its release's own files.
static PackageFile *read_file(Context *ctx, const Release *release, const json_t *record) {
    PackageFile *file = NEW(ctx, PackageFile);
    *file = (PackageFile){.relative = str_or(get_text(record, "path"), ""),
                          .sha256 = get_text(record, "sha256"),
                          .link = get_text(record, "link"),
                          .size = get_number(record, "size")};
    file->path = path_join(ctx, release->folder, file->relative);
    remember_hash(ctx, get_text(record, "stamp"), file->sha256);

    if (release->build.is_cuda) {
        file->role = cuda_file_role(ctx, file->relative);
        return belongs_to_cuda(ctx, file) ? file : NULL;
    }
    file->role = part_name_parse(ctx, path_name(file->relative)).role;
    return belongs_to_cudnn(ctx, file) ? file : NULL;
}

Release *manifest_read(Context *ctx, const char *folder) {
    const json_t *manifest = json_parse(ctx, read_text(ctx, path_join(ctx, folder, MANIFEST_NAME), LARGEST_MANIFEST));
    Release *release = NEW(ctx, Release);
    *release = (Release){.build = {.is_cuda = str_starts_fold(path_name(folder), "cuda-"),
                                   .cudnn = get_version(manifest, "cudnn"),
                                   .cuda = get_version(manifest, "cuda"),
                                   .platform = platform_parse(get_text(manifest, "platform"))},
                         .kind = RELEASE_STORED,
                         .id = path_name(folder),
                         .folder = folder,
                         .source = read_source(ctx, json_object_get(manifest, "source")),
                         .time = get_number(manifest, "time")};

    JsonList records = get_items(ctx, manifest, "files");
    EACH (const json_t, record, records) {
        const PackageFile *file = read_file(ctx, release, record);
        if (file) {
            list_add(ctx, &release->files, file);
            release->size += file->size;
        }
    }

    uint64_t format = get_number(manifest, "format");
    bool has_version = release_version(release).count > 0;
    bool has_all_files = records.count > 0 && records.count == release->files.count;
    if (format > STORE_FORMAT) {
        release->problem = _("it was stored by a newer cudnnctl");
    } else if (format != STORE_FORMAT || !has_version || !release->build.platform.system || !has_all_files) {
        release->problem = _("its manifest is damaged");
        release->has_damaged_manifest = true;
    }

    // The folder's name still lets the user list and remove it.
    if (!has_version && release->build.is_cuda) {
        release->build.cuda = version_find(release->id);
    } else if (!has_version) {
        release->build.cudnn = version_find(release->id);
    }
    return release;
}
