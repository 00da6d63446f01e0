#include "core/os/owners.h"

#include "core/os/file.h"
#include "core/os/folders.h"

bool is_guarded(Context *ctx, const char *path) {
    const char *real = os_real_path(ctx, os_stat(ctx, path).kind == FILE_REGULAR ? path : existing_ancestor(ctx, path));
    bool guarded = os_writers(ctx, real, false) == WRITERS_ADMINISTRATORS;
    const char *const spellings[] = {path, real};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (const char *below = spellings[i], *folder; guarded && !path_equal(folder = path_parent(ctx, below), below);
             below = folder) {
            guarded = os_writers(ctx, folder, true) == WRITERS_ADMINISTRATORS;
        }
    }
    return guarded;
}
