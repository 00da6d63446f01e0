#include "store/manifest.h"

#include "base/json.h"

enum { LARGEST_MANIFEST = 4 * 1024 * 1024 };

const char *manifest_text(Context *ctx, const Release *release) {
    json_t *manifest = json_keep(ctx, json_object());
    put_number(manifest, "format", STORE_FORMAT);
    put_version(ctx, manifest, "cudnn", release->cudnn);
    put_version(ctx, manifest, "cuda", release->cuda);
    put_text(manifest, "platform", platform_name(release->platform));
    put_number(manifest, "time", release->time);
    json_t *source = put(manifest, "source", json_object());
    put_text(source, "name", release->source_name);
    put_text(source, "sha256", release->source_sha256);
    put_text(source, "verdict", release->verdict);
    EACH (const PackageFile, file, release->files) {
        json_t *record = append_object(put_array(manifest, "files"));
        put_text(record, "path", file->relative);
        put_text(record, file->link ? "link" : "sha256", file->link ? file->link : file->sha256);
        if (!file->link) {
            put_number(record, "size", file->size);
        }
    }
    return json_print(ctx, manifest);
}

// An elevated run reads the user's store, so a manifest may name nothing but cuDNN's own files.
static PackageFile *read_file(Context *ctx, const char *folder, const json_t *record) {
    PackageFile *file = NEW(ctx, PackageFile);
    *file = (PackageFile){.relative = str_or(get_text(record, "path"), ""),
                          .sha256 = get_text(record, "sha256"),
                          .link = get_text(record, "link"),
                          .size = get_number(record, "size")};
    file->path = path_join(ctx, folder, file->relative);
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
                         .cudnn = get_version(manifest, "cudnn"),
                         .cuda = get_version(manifest, "cuda"),
                         .platform = platform_parse(get_text(manifest, "platform")),
                         .source_name = get_text(source, "name"),
                         .source_sha256 = get_text(source, "sha256"),
                         .verdict = get_text(source, "verdict"),
                         .time = get_number(manifest, "time")};
    List records = get_items(ctx, manifest, "files");
    EACH (const json_t, record, records) {
        list_add(ctx, &release->files, read_file(ctx, folder, record));
    }
    EACH (const PackageFile, file, release->files) {
        release->size += file->size;
    }
    if (get_number(manifest, "format") > STORE_FORMAT) {
        release->problem = "it was stored by a newer cudnnctl";
    } else if (get_number(manifest, "format") != STORE_FORMAT || !release->cudnn.count || !release->platform.system ||
               !records.count || records.count != release->files.count) {
        release->problem = "its manifest is damaged";
    }
    if (!release->cudnn.count) {
        release->cudnn = version_find(release->id);
    }
    return release;
}
