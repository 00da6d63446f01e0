#include "journal/steps/steps.h"

#include "core/os/access.h"
#include "core/os/digest.h"
#include "core/os/failure.h"
#include "core/os/folders.h"
#include "core/os/owners.h"
#include "journal/records/setting.h"
#include "journal/steps/settings.h"

// A link has the rights of the file that it names, so it would let that file's writers change a folder that is closed
// to them.
static bool may_link(Context *ctx, const Step *step) {
    return !os_is_administrator() ||
           os_writers(ctx, step->source, false) <= os_writers(ctx, path_parent(ctx, step->path), false);
}

// Whoever can read a folder must be able to read what is put in it, whatever our umask is.
static bool open_like_parent(Context *ctx, const char *path, unsigned mode) {
    const unsigned others_may_read = 0055;
    bool parent_is_shared = os_stat(ctx, path_parent(ctx, path)).mode & others_may_read;
    unsigned missing = mode & others_may_read & ~os_stat(ctx, path).mode;
    if (!parent_is_shared || !missing) {
        return true;
    }
    return os_set_mode(ctx, path, mode);
}

static bool make_shared_folder(Context *ctx, const char *path) {
    return os_make_folder(ctx, path) && open_like_parent(ctx, path, MODE_PROGRAM);
}

// Returns the hash of what `spare` then holds.
static const char *fill_spare(Context *ctx, const Step *step, const char *spare) {
    if (step->source_kind == SOURCE_EARLIER_COPY && may_link(ctx, step) &&
        os_make_hard_link(ctx, spare, step->source)) {
        return known_hash(ctx, spare);
    }

    const char *stamp = os_file_stamp(ctx, step->source);
    if (step->source_kind != SOURCE_STAMPED || !str_equal(remembered_hash(ctx, stamp), step->after.identity)) {
        return copy_file(ctx, step->source, spare, step->mode, step->after.identity);
    }
    if (!copy_unhashed(ctx, step->source, spare, step->mode)) {
        return NULL;
    }
    bool was_written_meanwhile = !str_equal(stamp, os_file_stamp(ctx, step->source));
    return was_written_meanwhile ? hash_file(ctx, spare) : step->after.identity;
}

static bool fail_damaged_source(Context *ctx, const Step *step) {
    // Its stamp must stop vouching for it.
    if (os_writers(ctx, path_parent(ctx, step->source), false) <= WRITERS_THIS_USER) {
        os_touch(ctx, step->source);
    }
    return fail(ctx, ERR_STORE_DAMAGED, _("install its archive again, which replaces the stored copy"),
                _("the stored file \"%s\" has changed since it was installed"), step->source);
}

static bool prepare_file(Context *ctx, Step *step, const char *spare) {
    if (!step->source) {
        return write_new_file(ctx, spare, step->content, step->mode) && open_like_parent(ctx, spare, step->mode);
    }
    const char *hash = fill_spare(ctx, step, spare);
    if (!hash) {
        return false;
    }
    if (!str_equal(hash, step->after.identity)) {
        return fail_damaged_source(ctx, step);
    }

    if (step->source_kind == SOURCE_ORIGINAL) {
        os_restore_attributes(ctx, spare, os_stat(ctx, step->source));
        return true;
    }
    if (step->source_kind != SOURCE_CHECKED) {
        step->stamp = os_file_stamp(ctx, spare);
    }
    return open_like_parent(ctx, spare, step->mode);
}

// A folder that has been given other files stays.
static bool remove_unused_folder(Context *ctx, const char *folder) {
    List names = {0};
    if (os_lstat(ctx, folder).kind != FILE_FOLDER || !os_list(ctx, folder, &names)) {
        return true;
    }
    EACH (const char, name, names) {
        if (!str_match(name, LEFTOVER_NAMES)) {
            return true;
        }
    }
    return remove_tree(ctx, folder);
}

bool step_prepare(Context *ctx, Step *step) {
    const char *spare = spare_path(ctx, step->path);
    switch (step->after.kind) {
    case NODE_FOLDER:
        return make_shared_folder(ctx, step->path);
    case NODE_FILE:
        return remove_tree(ctx, spare) && prepare_file(ctx, step, spare);
    case NODE_LINK:
        return remove_tree(ctx, spare) && os_make_link(ctx, spare, step->after.identity);
    case NODE_TREE:
        return remove_tree(ctx, spare) && make_folders(ctx, path_parent(ctx, spare)) &&
               move_file(ctx, step->source, spare);
    default:
        return true;
    }
}

static bool fail_changed(Context *ctx, const Step *step) {
    return fail(ctx, ERR_CHANGED_SINCE,
                _("move that file away and run the command again, or keep it with: cudnnctl recover --keep-changed"),
                _("\"%s\" has been changed by someone else"), step->path);
}

bool step_check_unchanged(Context *ctx, const Step *step) {
    Node current;
    return step_is_folder(step) ||
           ((step_is_setting(step) ? setting_read(ctx, step->path, &current)
                                   : node_read(ctx, step->path, step_is_tree(step), &current)) &&
            (node_equal(current, step->before) || fail(ctx, ERR_CHANGED_SINCE, _("run the command again"),
                                                       _("\"%s\" changed while cudnnctl was working"), step->path)));
}

bool step_commit(Context *ctx, const Step *step, const char *backup) {
    if (step->after.kind == NODE_FOLDER) {
        return true;
    }
    if (step->before.kind == NODE_FOLDER) {
        return remove_unused_folder(ctx, step->path);
    }
    // Copying takes long enough for someone to change the file meanwhile.
    if (!step_check_unchanged(ctx, step)) {
        return false;
    }
    if (step_is_setting(step)) {
        return setting_commit(ctx, step);
    }
    if (step->before.kind != NODE_ABSENT && !move_file(ctx, step->path, backup)) {
        return false;
    }
    return step->after.kind == NODE_ABSENT || move_file(ctx, spare_path(ctx, step->path), step->path);
}

bool step_examine(Context *ctx, const Step *step, Node *current, bool *foreign) {
    if (step_is_setting(step)) {
        bool readable = setting_read(ctx, step->path, current);
        *foreign = setting_is_foreign(step, *current);
        return readable;
    }
    if (!node_read(ctx, step->path, step_is_tree(step), current)) {
        return false;
    }
    *foreign =
        current->kind != NODE_ABSENT && !node_equal(*current, step->before) && !node_equal(*current, step->after);
    return true;
}

bool step_check_backup(Context *ctx, const Step *step, const char *backup) {
    Node saved;
    if (step->before.kind == NODE_ABSENT) {
        return true;
    }
    return node_read(ctx, backup, step_is_tree(step), &saved) &&
           (node_equal(saved, step->before) ||
            fail(ctx, ERR_BACKUP_DAMAGED,
                 _("put the saved file back there, or give up the change with: cudnnctl history --forget ID"),
                 _("the saved copy \"%s\" is missing or has been changed"), backup));
}

bool step_check_not_in_use(Context *ctx, const Step *step) {
    const char *holder = !step_is_setting(step) && os_lstat(ctx, step->path).kind == FILE_REGULAR
                             ? os_file_holder(ctx, step->path)
                             : NULL;
    return !holder ||
           fail_because(ctx, CAUSE_IN_USE, N_("change"), step->path, str_format(ctx, _("it is in use by %s"), holder));
}

static bool revert_folder(Context *ctx, const Step *step) {
    if (step->before.kind != NODE_FOLDER) {
        return remove_unused_folder(ctx, step->path);
    }
    if (step->after.kind == NODE_FOLDER || os_lstat(ctx, step->path).kind != FILE_ABSENT) {
        return true;
    }
    return make_folders(ctx, path_parent(ctx, step->path)) && make_shared_folder(ctx, step->path);
}

bool step_revert(Context *ctx, const Step *step, const char *backup) {
    if (step_is_folder(step)) {
        return revert_folder(ctx, step);
    }
    const char *spare = spare_path(ctx, step->path);
    Node current;
    bool foreign;
    if ((!is_registry_path(step->path) && !remove_tree(ctx, spare)) || !step_examine(ctx, step, &current, &foreign)) {
        return false;
    }
    // A later change has written the receipt, and it may name files that stay.
    if (foreign && step_is_receipt(step)) {
        return true;
    }
    if (foreign) {
        return fail_changed(ctx, step);
    }
    if (step_is_setting(step)) {
        return setting_revert(ctx, step);
    }
    if (node_equal(current, step->before)) {
        return remove_tree(ctx, backup) && remove_tree(ctx, spare_path(ctx, backup));
    }
    if (!step_check_backup(ctx, step, backup)) {
        return false;
    }
    // One rename, so that a place is never without its receipt.
    if (step_is_receipt(step) && current.kind == NODE_FILE && step->before.kind == NODE_FILE) {
        return move_file(ctx, backup, step->path);
    }
    if (current.kind != NODE_ABSENT && !move_file(ctx, step->path, spare)) {
        return false;
    }
    // Once the new name is on the disk, a tree cannot be seen half deleted.
    if (current.kind == NODE_TREE) {
        os_flush_folder(ctx, path_parent(ctx, spare));
    }
    if (!remove_tree(ctx, spare)) {
        return false;
    }
    return step->before.kind == NODE_ABSENT ||
           (make_folders(ctx, path_parent(ctx, step->path)) && move_file(ctx, backup, step->path));
}

void steps_flush_folders(Context *ctx, const Change *change) {
    List folders = list_of(ctx, journal_backup_folder(ctx, change));
    EACH (const Step, step, change->steps) {
        path_add_once(ctx, &folders, is_registry_path(step->path) ? NULL : path_parent(ctx, step->path));
    }
    EACH (const char, folder, folders) {
        os_flush_folder(ctx, folder);
    }
}
