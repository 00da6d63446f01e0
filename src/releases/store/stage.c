// Building a release's folder beside the store, ready to be renamed in.
#include "core/os/digest.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "releases/store/manifest.h"
#include "releases/store/store.h"

static bool has_files(const Release *stored, const Draft *wanted) {
    EACH (const PackageFile, file, wanted->files) {
        bool found = str_equal(file->relative, "LICENSE") || file->link;
        EACH (const PackageFile, other, stored->files) {
            found |= str_equal(other->relative, file->relative) && str_equal(other->sha256, file->sha256);
        }
        if (!found) {
            return false;
        }
    }
    bool same_source = wanted->build.is_cuda ? release_has_ingredients(stored, wanted->source.ingredients)
                                             : str_equal(stored->source.sha256, wanted->source.sha256);
    return (same_source || !wanted->needs_same_source) && !version_conflicts(stored->build.cuda, wanted->build.cuda) &&
           stored->build.cuda.count >= wanted->build.cuda.count;
}

// Unpacked files are moved; a user's folder, and a second name for the same bytes, are copied.
static bool stage_file(Context *ctx, PackageFile *file, const char *path, const char *scratch, List earlier) {
    if (!make_folders(ctx, path_parent(ctx, path))) {
        return false;
    }
    if (file->link) {
        return os_make_link(ctx, path, file->link);
    }
    bool shared = false;
    EACH (const PackageFile, other, earlier) {
        shared |= other != file && str_equal(other->path, file->path);
    }
    if (!shared && path_is_inside(file->path, scratch)) {
        return os_rename(ctx, file->path, path) == RENAME_DONE;
    }
    const char *expected = file->sha256;
    file->sha256 = copy_file(ctx, file->path, path, package_file_mode(file), expected);
    return file->sha256 && (!expected || str_equal(expected, file->sha256) ||
                            fail(ctx, ERR_STORE_DAMAGED, _("install its archive again"),
                                 _("\"%s\" has changed since it was checked"), file->path));
}

static bool stage_files(Context *ctx, Release *release, const char *scratch) {
    uint64_t to_copy = 0;
    EACH (const PackageFile, file, release->files) {
        release->size += file->size;
        to_copy += path_is_inside(file->path, scratch) ? 0 : file->size;
    }
    if (!require_space(ctx, scratch, to_copy)) {
        return false;
    }
    List folders = {0};
    EACH (PackageFile, file, release->files) {
        const char *path = path_join(ctx, release->staged, file->relative);
        if (!stage_file(ctx, file, path, scratch, release->files)) {
            return false;
        }
        file->path = path;
        path_add_once(ctx, &folders, path_parent(ctx, path));
    }
    EACH (const char, folder, folders) {
        os_flush_folder(ctx, folder);
    }
    return true;
}

static Release *stored_twin(Context *ctx, List releases, const Draft *wanted) {
    EACH (Release, stored, releases) {
        if (!stored->problem && has_files(stored, wanted) && release_is_whole(ctx, stored, BY_STAMP)) {
            return stored;
        }
    }
    return NULL;
}

Draft draft_of_release(const Release *release) {
    return (Draft){.build = release->build, .files = release->files, .source = release->source};
}

Release *store_stage(Context *ctx, const char *store, const Draft *draft, const char *scratch) {
    List releases = store_releases(ctx, store);
    Release *twin = stored_twin(ctx, releases, draft);
    if (twin) {
        return twin;
    }
    Release *release = NEW(ctx, Release);
    *release = (Release){.build = draft->build,
                         .kind = RELEASE_STAGED,
                         .files = draft->files,
                         .source = draft->source,
                         .time = os_now(),
                         .staged = path_join(ctx, scratch, "release")};
    if (!stage_files(ctx, release, scratch)) {
        return NULL;
    }
    // A folder's files have their hashes only now.
    twin = draft->source.sha256 ? NULL : stored_twin(ctx, releases, draft);
    if (twin) {
        return twin;
    }
    const char *base =
        str_format(ctx, "cudnn-%s-cuda%s-%s", version_text(ctx, release_version(release)),
                   str_or(version_text(ctx, release->build.cuda), "X"), platform_name(release->build.platform));
    if (release->build.is_cuda) {
        base = str_format(ctx, "cuda-%s-%s", version_text(ctx, release->build.cuda),
                          platform_name(release->build.platform));
    }
    List taken = {0};
    EACH (Release, stored, releases) {
        bool same = !stored->problem && has_files(stored, draft);
        // A damaged copy is replaced; other bytes of the same version get a folder of their own.
        if (same && stored->files.count <= release->files.count) {
            release->id = stored->id;
        }
        list_add(ctx, &taken, stored->has_damaged_manifest ? NULL : stored->id);
    }
    for (int number = 1; !release->id; number++) {
        const char *id = number == 1 ? base : str_format(ctx, "%s-%d", base, number);
        release->id = str_in(taken, id) ? NULL : id;
    }
    release->folder = path_join(ctx, store, release->id);
    EACH (PackageFile, file, release->files) {
        file->path = path_join(ctx, release->folder, file->relative);
    }
    return replace_file(ctx, path_join(ctx, release->staged, MANIFEST_NAME), manifest_text(ctx, release)) ? release
                                                                                                          : NULL;
}
