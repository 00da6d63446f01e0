// Checking and making a change.
#include "core/os/access.h"
#include "core/os/failure.h"
#include "core/os/folders.h"
#include "journal/records/setting.h"
#include "journal/steps/change.h"
#include "journal/steps/settings.h"
#include "journal/steps/steps.h"
#include "journal/steps/undo.h"

static StringList folders_written(Context *ctx, const Change *change) {
    StringList folders = {0};
    EACH (const Step, step, change->steps) {
        if (!is_registry_path(step->path)) {
            path_add_once(ctx, &folders, existing_ancestor(ctx, path_parent(ctx, step->path)));
        }
    }
    return folders;
}

const char *change_missing_folder(Context *ctx, const Change *change) {
    if (change->target) {
        return os_stat(ctx, change->target).kind == FILE_FOLDER ? NULL : change->target;
    }

    EACH (const Step, step, change->steps) {
        const char *folder = path_parent(ctx, step->path);
        if (step->before.kind == NODE_FILE && os_stat(ctx, folder).kind != FILE_FOLDER) {
            return folder;
        }
    }
    return NULL;
}

const char *change_forbidden_folder(Context *ctx, const Change *change) {
    EACH (const Step, step, change->steps) {
        if (is_registry_path(step->path) && !os_registry_can_write(ctx, step->path)) {
            return step->path;
        }
    }
    EACH (const char, folder, folders_written(ctx, change)) {
        if (!os_can_write(ctx, folder)) {
            return folder;
        }
    }
    return NULL;
}

// What the steps will write on the volume that holds `folder`, counting backups that have to cross to it.
static uint64_t bytes_needed(Context *ctx, const Change *change, const char *home, const char *folder) {
    uint64_t needed = 0;
    bool home_is_here = os_same_volume(ctx, home, folder);
    EACH (const Step, step, change->steps) {
        bool here = !step_is_setting(step) && os_same_volume(ctx, existing_ancestor(ctx, step->path), folder);
        bool is_hard_linked = step->source_kind == SOURCE_EARLIER_COPY && home_is_here;
        if (here && step->after.kind == NODE_FILE && !is_hard_linked) {
            needed += step->after.size;
        }
        if (!here && home_is_here) {
            needed += step->before.size;
        }
    }
    return needed;
}

bool change_check(Context *ctx, const Home *home, const Change *change) {
    const char *forbidden = change_forbidden_folder(ctx, change);
    if (forbidden) {
        return fail_because(ctx, CAUSE_NO_PERMISSION, CANNOT_WRITE_TO, forbidden, _("permission denied"));
    }

    const char *home_folder = existing_ancestor(ctx, home->folder);
    StringList folders = folders_written(ctx, change);
    path_add_once(ctx, &folders, home_folder);
    EACH (const char, folder, folders) {
        if (!require_space(ctx, folder, bytes_needed(ctx, change, home_folder, folder))) {
            return false;
        }
    }

    EACH (const Step, step, change->steps) {
        if (!step_check_not_in_use(ctx, step)) {
            return false;
        }
    }
    return true;
}

// All slow copying comes before the first rename, so the target is mixed only for as long as renames take.
static bool run_steps(Context *ctx, const Change *change, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (!step_prepare(ctx, list_at(change->steps, i)) || !ctx_goes_on(ctx)) {
            return false;
        }
    }
    for (size_t i = first; i < end; i++) {
        if (!step_commit(ctx, list_at(change->steps, i), journal_backup_path(ctx, change, i))) {
            return false;
        }
    }
    return true;
}

static bool make_change(Context *ctx, Change *change) {
    // Releases enter the store before anything is placed from them.
    size_t stored = 0;
    while (stored < change->steps.count && step_is_tree(list_at(change->steps, stored))) {
        stored++;
    }
    if (!run_steps(ctx, change, 0, stored) || !run_steps(ctx, change, stored, change->steps.count)) {
        return false;
    }

    steps_flush_folders(ctx, change);
    if (!settings_announce(ctx, change)) {
        return false;
    }
    return journal_set_state(ctx, change, CHANGE_APPLIED);
}

bool change_apply(Context *ctx, const Home *home, Change *change, bool *left_unsettled) {
    if (!change_lock_target(ctx, change)) {
        return false;
    }
    // Another user's cudnnctl may have had the target first, and a roll-back must not take its files for ours.
    EACH (const Step, step, change->steps) {
        if (!step_check_unchanged(ctx, step)) {
            return false;
        }
    }

    if (!ctx_goes_on(ctx) || !journal_begin(ctx, &home->journal, change)) {
        return false;
    }
    if (make_change(ctx, change)) {
        return true;
    }

    // The context keeps its first error, so a failure here does not hide the cause.
    if (!change_roll_back(ctx, change, SETTLE_KEEPING_CHANGED)) {
        *left_unsettled = true;
        ctx->error.hint = str_format(
            ctx, _("%s; the earlier files could not all be put back yet, and `cudnnctl recover` will do that"),
            ctx->error.hint);
    }
    return false;
}

bool change_write_report(Context *ctx, const char *path, const char *text) {
    FileKind kind = os_stat(ctx, path).kind;
    if (kind == FILE_FOLDER || kind == FILE_SPECIAL) {
        return fail(ctx, ERR_PATH_BLOCKED, _("name a file to write"), _("\"%s\" is not a file"), path);
    }
    return replace_file(ctx, os_real_path(ctx, path), text);
}
