#include "journal/holdings/garbage.h"

#include "core/os/access.h"
#include "journal/records/backups.h"
#include "journal/records/setting.h"

static void add_garbage(Context *ctx, GarbageList *found, Garbage value) {
    if (os_lstat(ctx, value.path).kind == FILE_ABSENT) {
        return;
    }
    Garbage *garbage = NEW(ctx, Garbage);
    *garbage = value;
    list_add(ctx, found, garbage);
}

// Whether `unuse` would look for it. Names and sizes are enough to err on the side of keeping.
static bool is_wanted_back(Context *ctx, const GarbageSearch *search, const char *backup) {
    EACH (const Receipt, receipt, search->receipts) {
        EACH (const ReceiptFile, file, receipt->files) {
            if (file->original.kind == NODE_FILE &&
                str_equal_fold(path_name(file->path), backup_original_name(backup)) &&
                node_is_at(ctx, backup, file->original, COMPARE_QUICKLY) &&
                !node_is_at(ctx, file->path, file->original, COMPARE_BYTES)) {
                return true;
            }
        }
    }
    return false;
}

static bool saved_own_file(const Step *step) {
    // Release 0.1.0 did not mark them, but a library in the hook's package is never the user's.
    return step->replaces_own || str_after(step->path, HOOK_PACKAGE) || step_is_tree(step);
}

typedef struct {
    bool is_wanted_back, has_users_files, has_libraries;
} Backups;

static Backups examine_backups(Context *ctx, const GarbageSearch *search, const Change *outline) {
    Backups backups = {0};
    StringList paths = backup_paths(ctx, outline);
    if (!paths.count) {
        return backups;
    }
    EACH (const char, path, paths) {
        backups.is_wanted_back |= is_wanted_back(ctx, search, path);
        backups.has_libraries |= !str_match(path, "*.json|*.txt|*.py|*pth|*.conf|*.lock|*-version");
    }

    const Change *change = journal_read_steps(ctx, outline);
    backups.has_users_files = change->state == CHANGE_DAMAGED;
    for (size_t i = 0; i < change->steps.count; i++) {
        const Step *step = list_at(change->steps, i);
        if (!path_in(paths, journal_backup_path(ctx, change, i)) || saved_own_file(step)) {
            continue;
        }
        // An undo that spared the path no longer says what it saved.
        if (step_is_folder(step) || !node_is_at(ctx, step->path, step->before, COMPARE_BYTES)) {
            backups.has_users_files = true;
        }
    }
    return backups;
}

// A record is how cudnnctl finds a place again, and knows what a setting was before.
static bool names_a_used_place(const GarbageSearch *search, const Change *change) {
    EACH (const Holding, holding, search->holdings) {
        bool names_it = path_equal(change->target, holding->place.folder) ||
                        (holding->place.receipt && destination_in(change->destinations, &holding->place));
        EACH (const Placement, placement, change->placements) {
            names_it |= is_search_path_kind(placement->kind) && placement->kind == holding->place.kind;
        }
        if (names_it) {
            return true;
        }
    }
    return false;
}

// Its record is how cudnnctl finds that project again.
static bool writes_a_standing_pin(Context *ctx, const GarbageSearch *search, const Change *change) {
    if (!search->pinned.count || change->placements.count) {
        return false;
    }
    const Step *step = list_last(journal_read_steps(ctx, change)->steps);
    return step && str_match(step->path, "*.cudnnctl-version") && os_stat(ctx, step->path).kind == FILE_REGULAR;
}

static void add_change(Context *ctx, const GarbageSearch *search, const Change *change, GarbageList *found) {
    Context *scratch = ctx_child(ctx);
    Backups backups = examine_backups(scratch, search, change);
    ctx_release(scratch);
    if (backups.is_wanted_back) {
        return;
    }

    Garbage garbage = {GARBAGE_RECORD, change->folder, change, backups.has_users_files, search->home};
    if (search->everything && !names_a_used_place(search, change) && !writes_a_standing_pin(ctx, search, change)) {
        add_garbage(ctx, found, garbage);
        return;
    }
    // The place may have been moved, and `unuse` would bring those files back there.
    if (backups.has_users_files && change->state == CHANGE_APPLIED && !search->everything) {
        return;
    }
    // A few lines of text are not worth giving up `undo` for.
    if (backups.has_libraries) {
        garbage.kind = GARBAGE_BACKUPS;
        garbage.path = journal_backup_folder(ctx, change);
        add_garbage(ctx, found, garbage);
    }
}

// Returns whether any release stays.
static bool add_unused_releases(Context *ctx, const GarbageSearch *search, GarbageList *found) {
    bool any_stays = false;
    StringList names = {0};
    os_list(ctx, search->home->store, &names);
    EACH (const char, name, names) {
        const char *folder = path_join(ctx, search->home->store, name);
        bool is_used = path_in(search->pinned, folder) || os_library_user(ctx, folder);
        EACH (const Holding, holding, search->holdings) {
            is_used |= holding_uses_folder(holding, folder);
        }
        any_stays |= is_used;
        if (!is_used && str_match(name, "cudnn-#*|cuda-#*")) {
            add_garbage(ctx, found, (Garbage){.kind = GARBAGE_RELEASE, .home = search->home, .path = folder});
        }
    }
    return any_stays;
}

GarbageList find_garbage(Context *ctx, const GarbageSearch *search) {
    const Home *home = search->home;
    GarbageList found = {0};
    add_garbage(ctx, &found,
                (Garbage){.kind = GARBAGE_CACHE, .home = search->home, .path = path_join(ctx, home->folder, "cache")});
    EACH (const Change, change, search->changes) {
        if (path_equal(change->journal->folder, home->journal.folder) && !change_is_unsettled(change) &&
            change->state != CHANGE_DAMAGED) {
            add_change(ctx, search, change, &found);
        }
    }

    if (search->everything && !add_unused_releases(ctx, search, &found)) {
        // By their names, since CUDNNCTL_HOME may be a folder that has other things too.
        EACH (const char, name, str_split(ctx, "licences/cudnn licences/cuda python/sitecustomize.py", " ")) {
            // A command that was killed may have got no further than its temporary file.
            const char *path = path_join(ctx, home->folder, name);
            if (os_lstat(ctx, path).kind == FILE_ABSENT) {
                path = spare_path(ctx, path);
            }
            add_garbage(ctx, &found, (Garbage){.kind = GARBAGE_OTHER, .home = home, .path = path});
        }
    }
    return found;
}
