#include "change/steps.h"

#include "change/settings.h"
#include "journal/setting.h"
#include "os/access.h"
#include "os/digest.h"
#include "os/failure.h"
#include "os/folders.h"
#include "os/owners.h"

// A link has the stored file's rights, so it would let the store's writers change a folder that is closed to them.
static bool may_link(Context *ctx, const Step *step) {
    return step->may_hard_link && (!os_is_administrator() || os_writers(ctx, step->source, false) <=
                                                                 os_writers(ctx, path_parent(ctx, step->path), false));
}

static bool prepare_file(Context *ctx, const Step *step, const char *spare) {
    if (!step->source) {
        return write_new_file(ctx, spare, step->content, step->mode);
    }
    bool linked = may_link(ctx, step) && os_make_hard_link(ctx, spare, step->source);
    const char *hash =
        linked ? known_hash(ctx, spare) : copy_file(ctx, step->source, spare, step->mode, step->after.identity);
    if (!hash || str_equal(hash, step->after.identity)) {
        return hash != NULL;
    }
    // Its stamp must stop vouching for it.
    if (os_writers(ctx, path_parent(ctx, step->source), false) <= WRITERS_THIS_USER) {
        os_touch(ctx, step->source);
    }
    return fail(ctx, "store-damaged", "install its archive again, which replaces the stored copy",
                "the stored file \"%s\" has changed since it was installed", step->source);
}

bool step_prepare(Context *ctx, const Step *step) {
    const char *spare = spare_path(ctx, step->path);
    switch (step->after.kind) {
    case NODE_FOLDER:
        return os_make_folder(ctx, step->path);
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
    return fail(ctx, "changed-since",
                "move that file away and run the command again, or keep it with: cudnnctl recover --keep-changed",
                "\"%s\" has been changed by someone else", step->path);
}

bool step_check_unchanged(Context *ctx, const Step *step) {
    Node current;
    return step->after.kind == NODE_FOLDER ||
           ((step_is_setting(step) ? setting_read(ctx, step->path, &current)
                                   : node_read(ctx, step->path, step_is_tree(step), &current)) &&
            (node_equal(current, step->before) || fail(ctx, "changed-since", "run the command again",
                                                       "\"%s\" changed while cudnnctl was working", step->path)));
}

bool step_commit(Context *ctx, const Step *step, const char *backup) {
    if (step->after.kind == NODE_FOLDER) {
        return true;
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
            fail(ctx, "backup-damaged",
                 "put the saved file back there, or give up the change with: cudnnctl history --forget ID",
                 "the saved copy \"%s\" is missing or has been changed", backup));
}

bool step_check_not_in_use(Context *ctx, const Step *step) {
    const char *holder = !step_is_setting(step) && os_lstat(ctx, step->path).kind == FILE_REGULAR
                             ? os_file_holder(ctx, step->path)
                             : NULL;
    return !holder ||
           fail_because(ctx, CAUSE_IN_USE, "change", step->path, str_format(ctx, "it is in use by %s", holder));
}

// A folder that has since been given other files stays.
static bool revert_folder(Context *ctx, const char *folder) {
    List names = {0};
    if (os_lstat(ctx, folder).kind != FILE_FOLDER || !os_list(ctx, folder, &names)) {
        return true;
    }
    // Python leaves the byte code of our own module behind.
    bool only_byte_code = names.count == 1 && str_equal(list_at(names, 0), "__pycache__");
    return (names.count && !only_byte_code) || remove_tree(ctx, folder);
}

bool step_revert(Context *ctx, const Step *step, const char *backup) {
    if (step->after.kind == NODE_FOLDER) {
        return step->before.kind == NODE_FOLDER || revert_folder(ctx, step->path);
    }
    const char *spare = spare_path(ctx, step->path);
    Node current;
    bool foreign;
    if ((!is_registry_path(step->path) && !remove_tree(ctx, spare)) || !step_examine(ctx, step, &current, &foreign)) {
        return false;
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
