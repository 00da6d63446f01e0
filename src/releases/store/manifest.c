#include "releases/store/manifest.h"

#include "core/base/json.h"
#include "core/os/digest.h"
#include "releases/archive/cuda_package.h"

#include <string.h>

enum { LARGEST_MANIFEST = 4 * 1024 * 1024 };

const char *manifest_text(Context *ctx, const Release *release) {
    json_t *manifest = json_keep(ctx, json_object());
    put_number(manifest, "format", STORE_FORMAT);
    put_text(manifest, "product", release->build.is_cuda ? "cuda" : "cudnn");
    put_version(ctx, manifest, "cudnn", release->build.cudnn);
    put_version(ctx, manifest, "cuda", release->build.cuda);
    put_text(manifest, "platform", platform_name(release->build.platform));
    put_number(manifest, "time", release->time);
    json_t *source = put(manifest, "source", json_object());
    put_text(source, "name", release->source.name);
    put_text(source, "path", release->source.path);
    put_text(source, "sha256", release->source.sha256);
    put_number(source, "size", release->source.size);
    put_text(source, "verdict", release->source.verdict);
    EACH (const Ingredient, ingredient, release->source.ingredients) {
        json_t *record = append_object(put_array(source, "archives"));
        put_text(record, "component", ingredient->component);
        put_text(record, "name", ingredient->name);
        put_text(record, "sha256", ingredient->sha256);
    }
    EACH (const PackageFile, file, release->files) {
        json_t *record = append_object(put_array(manifest, "files"));
        put_text(record, "path", file->relative);
        put_text(record, file->link ? "link" : "sha256", file->link ? file->link : file->sha256);
        if (!file->link) {
            put_number(record, "size", file->size);
            put_text(record, "stamp", os_file_stamp(ctx, path_join(ctx, release->staged, file->relative)));
        }
    }
    return json_print(ctx, manifest);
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
        bool has_content =
            file->link ? path_is_plain(ctx, file->link) && !strchr(file->link, '/') : file->sha256 != NULL;
        return has_content && path_is_plain(ctx, file->relative) ? file : NULL;
    }
    file->role = part_name_parse(ctx, path_name(file->relative)).role;
    bool known = file->role ? str_match(path_parent(ctx, file->relative), "bin|include|lib|lib/x64|lib/arm64")
                            : str_equal(file->relative, "LICENSE");
    return known && (file->link ? part_name_parse(ctx, file->link).role != ROLE_NONE : file->sha256 != NULL) ? file
                                                                                                             : NULL;
}

Release *manifest_read(Context *ctx, const char *folder) {
    const json_t *manifest = json_parse(ctx, read_text(ctx, path_join(ctx, folder, MANIFEST_NAME), LARGEST_MANIFEST));
    const json_t *source = json_object_get(manifest, "source");
    Release *release = NEW(ctx, Release);
    *release = (Release){.id = path_name(folder),
                         .folder = folder,
                         .build.is_cuda = str_starts_fold(path_name(folder), "cuda-"),
                         .build.cudnn = get_version(manifest, "cudnn"),
                         .build.cuda = get_version(manifest, "cuda"),
                         .build.platform = platform_parse(get_text(manifest, "platform")),
                         .source.name = get_text(source, "name"),
                         .source.path = get_text(source, "path"),
                         .source.sha256 = get_text(source, "sha256"),
                         .source.size = get_number(source, "size"),
                         .source.verdict = get_text(source, "verdict"),
                         .time = get_number(manifest, "time")};
    List records = get_items(ctx, manifest, "files");
    EACH (const json_t, record, records) {
        list_add(ctx, &release->files, read_file(ctx, release, record));
    }
    EACH (const json_t, record, get_items(ctx, source, "archives")) {
        Ingredient *ingredient = NEW(ctx, Ingredient);
        *ingredient = (Ingredient){get_text(record, "component"), get_text(record, "name"), get_text(record, "sha256")};
        list_add(ctx, &release->source.ingredients, ingredient);
    }
    EACH (const PackageFile, file, release->files) {
        release->size += file->size;
    }
    if (get_number(manifest, "format") > STORE_FORMAT) {
        release->problem = _("it was stored by a newer cudnnctl");
    } else if (get_number(manifest, "format") != STORE_FORMAT || !release_version(release).count ||
               !release->build.platform.system || !records.count || records.count != release->files.count) {
        release->problem = _("its manifest is damaged");
        release->has_damaged_manifest = true;
    }
    if (!release_version(release).count) {
        *(release->build.is_cuda ? &release->build.cuda : &release->build.cudnn) = version_find(release->id);
    }
    return release;
}
