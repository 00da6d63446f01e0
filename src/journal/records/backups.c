#include "journal/records/backups.h"

#include "core/os/digest.h"

StringList backup_paths(Context *ctx, const Change *change) {
    const char *folder = journal_backup_folder(ctx, change);
    StringList names = {0};
    StringList paths = {0};
    os_list(ctx, folder, &names);
    EACH (const char, name, names) {
        list_add(ctx, &paths, path_join(ctx, folder, name));
    }
    return paths;
}

StringList backup_paths_of_all(Context *ctx, ChangeList changes) {
    StringList paths = {0};
    EACH (const Change, change, changes) {
        list_add_all(ctx, &paths, backup_paths(ctx, change));
    }
    return paths;
}

const char *backup_original_name(const char *path) {
    return str_or(str_after(path_name(path), "-"), path_name(path));
}

const char *backup_find(Context *ctx, StringList backups, const char *name, Node content) {
    EACH (const char, path, backups) {
        if (!str_equal_fold(backup_original_name(path), name)) {
            continue;
        }
        if (node_is_at(ctx, path, content, COMPARE_BYTES)) {
            return path;
        }
    }
    return NULL;
}
