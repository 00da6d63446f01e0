#include "core/os/owners.h"

#include "core/os/file.h"
#include "core/os/folders.h"

static bool has_guarded_ancestors(Context *ctx, const char *path) {
    for (const char *folder; !path_equal(folder = path_parent(ctx, path), path); path = folder) {
        if (os_writers(ctx, folder, true) != WRITERS_ADMINISTRATORS) {
            return false;
        }
    }
    return true;
}

bool is_guarded(Context *ctx, const char *path) {
    const char *existing = path;
    if (os_stat(ctx, path).kind != FILE_REGULAR) {
        existing = existing_ancestor(ctx, path);
    }
    const char *real = os_real_path(ctx, existing);
    if (os_writers(ctx, real, false) != WRITERS_ADMINISTRATORS) {
        return false;
    }
    return has_guarded_ancestors(ctx, path) && has_guarded_ancestors(ctx, real);
}
