#include "project/current_lock.h"

#include "core/os/system.h"
#include "project/pin.h"

#include <string.h>

const Lock *read_project_lock(Operation *op) {
    Context *ctx = op->ctx;
    const char *folder = project_folder(ctx, os_current_folder(ctx), false);
    if (!folder) {
        fail(ctx, ERR_NOT_FOUND, _("go into the project, or write one with: cudnnctl lock"),
             _("there is no cudnnctl.lock in \"%s\" or above it"), os_current_folder(ctx));
    }
    return folder ? lock_read(ctx, folder) : NULL;
}

bool plan_pin_to_lock(Plan *plan, const Lock *lock) {
    Context *ctx = plan->ctx;
    const char *path = path_join(ctx, lock->folder, PIN_NAME);
    List pinned = {0};
    if (!pin_read(ctx, path, &pinned)) {
        return false;
    }
    bool agrees = true;
    EACH (const char, word, pinned) {
        agrees &= !version_conflicts(version_find(word), word_is_cuda(word) ? lock->cuda : lock->cudnn) &&
                  !version_conflicts(version_find(strchr(word, '+')), lock->variant);
    }
    List words = lock_words(ctx, lock);
    return agrees || plan_content(plan, path, bytes_of(pin_text(ctx, words, list_at(words, 0))));
}
