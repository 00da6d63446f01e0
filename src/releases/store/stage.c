// Building a release's folder beside the store, ready to be renamed in.
#include "core/os/digest.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "releases/store/manifest.h"
#include "releases/store/store.h"

static bool has_file(const Release *stored, const PackageFile *wanted) {
    EACH (const PackageFile, file, stored->files) {
        if (str_equal(file->relative, wanted->relative) && str_equal(file->sha256, wanted->sha256)) {
            return true;
        }
    }
    return false;
}

static bool has_same_source(const Release *stored, const Draft *draft) {
    if (draft->build.is_cuda) {
        return release_has_ingredients(stored, draft->source.ingredients);
    }
    return str_equal(stored->source.sha256, draft->source.sha256);
}

// Whether its manifest lists all that the draft would bring. Repacks differ in links and the licence, which do not
// count.
static bool covers(const Release *stored, const Draft *draft) {
    if (stored->problem || (draft->needs_same_source && !has_same_source(stored, draft))) {
        return false;
    }
    EACH (const PackageFile, file, draft->files) {
        if (!file->link && !str_equal(file->relative, "LICENSE") && !has_file(stored, file)) {
            return false;
        }
    }
    return !version_conflicts(stored->build.cuda, draft->build.cuda) &&
           stored->build.cuda.count >= draft->build.cuda.count;
}

static bool shares_its_bytes(const PackageFile *file, PackageFileList files) {
    EACH (const PackageFile, other, files) {
        if (other != file && str_equal(other->path, file->path)) {
            return true;
        }
    }
    return false;
}

// Unpacked files are moved; a user's folder, and a second name for the same bytes, are copied.
static bool stage_file(Context *ctx, PackageFile *file, const char *path, const char *scratch, PackageFileList files) {
    if (!make_folders(ctx, path_parent(ctx, path))) {
        return false;
    }
    if (file->link) {
        return os_make_link(ctx, path, file->link);
    }
    if (!shares_its_bytes(file, files) && path_is_inside(file->path, scratch)) {
        return os_rename(ctx, file->path, path) == RENAME_DONE;
    }

    const char *expected = file->sha256;
    file->sha256 = copy_file(ctx, file->path, path, package_file_mode(file), expected);
    if (!file->sha256) {
        return false;
    }
    if (expected && !str_equal(expected, file->sha256)) {
        return fail(ctx, ERR_STORE_DAMAGED, _("install its archive again"),
                    _("\"%s\" has changed since it was checked"), file->path);
    }
    return true;
}

static bool stage_files(Context *ctx, Release *release, const char *scratch) {
    uint64_t to_copy = 0;
    EACH (const PackageFile, file, release->files) {
        release->size += file->size;
        if (!path_is_inside(file->path, scratch)) {
            to_copy += file->size;
        }
    }
    if (!require_space(ctx, scratch, to_copy)) {
        return false;
    }

    StringList folders = {0};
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

static Release *already_stored(Context *ctx, ReleaseList releases, const Draft *draft) {
    EACH (Release, stored, releases) {
        if (covers(stored, draft) && release_is_whole(ctx, stored, BY_STAMP)) {
            return stored;
        }
    }
    return NULL;
}

static const char *usual_id(Context *ctx, BuildId build) {
    const char *cuda = version_text(ctx, build.cuda);
    if (build.is_cuda) {
        return str_format(ctx, "cuda-%s-%s", cuda, platform_name(build.platform));
    }
    return str_format(ctx, "cudnn-%s-cuda%s-%s", version_text(ctx, build.cudnn), str_or(cuda, "X"),
                      platform_name(build.platform));
}

// A damaged copy is replaced; other bytes of the same version get a folder of their own.
static const char *choose_id(Context *ctx, ReleaseList releases, const Draft *draft) {
    const char *damaged_copy = NULL;
    StringList taken = {0};
    EACH (const Release, stored, releases) {
        if (covers(stored, draft) && stored->files.count <= draft->files.count) {
            damaged_copy = stored->id;
        }
        if (!stored->has_damaged_manifest) {
            list_add(ctx, &taken, stored->id);
        }
    }
    if (damaged_copy) {
        return damaged_copy;
    }

    const char *usual = usual_id(ctx, draft->build);
    const char *id = usual;
    for (int number = 2; str_in(taken, id); number++) {
        id = str_format(ctx, "%s-%d", usual, number);
    }
    return id;
}

Draft draft_of_release(const Release *release) {
    return (Draft){.build = release->build, .files = release->files, .source = release->source};
}

Release *store_stage(Context *ctx, const char *store, const Draft *draft, const char *scratch) {
    ReleaseList releases = store_releases(ctx, store);
    Release *stored = already_stored(ctx, releases, draft);
    if (stored) {
        return stored;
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

    // Files from a folder have their hashes only now that they have been copied.
    if (!draft->source.sha256) {
        stored = already_stored(ctx, releases, draft);
    }
    if (stored) {
        return stored;
    }

    release->id = choose_id(ctx, releases, draft);
    release->folder = path_join(ctx, store, release->id);
    EACH (PackageFile, file, release->files) {
        file->path = path_join(ctx, release->folder, file->relative);
    }
    if (!replace_file(ctx, path_join(ctx, release->staged, MANIFEST_NAME), manifest_text(ctx, release))) {
        return NULL;
    }
    return release;
}
