// Only a journal that was brought over from Windows leads here.
#include "core/os/registry.h"

bool os_registry_read(Context *ctx, const char *path, StoredValue *value) {
    *value = (StoredValue){0};
    return fail(ctx, ERR_WRONG_PLATFORM, _("run this on the computer where the change was made"),
                _("Linux has no \"%s\""), path);
}

bool os_registry_write(Context *ctx, const char *path, StoredValue value) {
    return os_registry_read(ctx, path, &value);
}

void os_registry_announce(void) {}

bool os_registry_can_write(Context *ctx, const char *path) {
    (void)ctx;
    (void)path;
    return false;
}

const char *os_registry_expand(Context *ctx, const char *text) {
    (void)ctx;
    return text;
}
