#include "store/store.h"

#include "store/manifest.h"

static int by_version(const void *a, const void *b) {
    const Release *first = *(Release *const *)a;
    const Release *second = *(Release *const *)b;
    int order = version_compare(first->cudnn, second->cudnn);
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
        if (str_match(name, "cudnn-#*") && !str_after(name, ".cudnnctl-")) {
            list_add(ctx, &releases, manifest_read(ctx, path_join(ctx, store, name)));
        }
    }
    list_sort(releases, by_version);
    return releases;
}

List store_matching(Context *ctx, const char *store, const char *wanted, Version cuda) {
    const char *number = wanted + str_match(wanted, "v#*");
    Version version = version_parse(number);
    if (!str_equal(version_text(ctx, version), number)) {
        version = (Version){0};
    }
    List matching = {0};
    EACH (const Release, release, store_releases(ctx, store)) {
        if (str_equal_fold(release->id, wanted) ||
            (version_agrees(release->cudnn, version) && (!cuda.count || version_agrees(release->cuda, cuda)))) {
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
    ctx->error = earlier;
    return whole;
}

const char *release_label(Context *ctx, const Release *release) {
    const char *cudnn = str_format(ctx, "cuDNN %s", version_text(ctx, release->cudnn));
    return release->cuda.count ? str_format(ctx, "%s for CUDA %s", cudnn, version_text(ctx, release->cuda)) : cudnn;
}

const char *release_library_folder(Context *ctx, const Release *release) {
    return path_join(ctx, release->folder, release->platform.system == SYSTEM_WINDOWS ? "bin" : "lib");
}
