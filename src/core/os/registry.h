// Changing Windows' stored variables. `path` is a key that starts with HKLM\ or HKCU\, and then the value's name.
#ifndef CORE_OS_REGISTRY_H
#define CORE_OS_REGISTRY_H

#include "core/base/context.h"

#define MACHINE_VARIABLES "HKLM\\System\\CurrentControlSet\\Control\\Session Manager\\Environment"
#define USER_VARIABLES "HKCU\\Environment"

typedef struct {
    const char *text; // NULL when there is no such value
    bool expands;     // REG_EXPAND_SZ
} StoredValue;

// Fails for a value that could not be written back as it is.
MUST_CHECK bool os_registry_read(Context *ctx, const char *path, StoredValue *value);
// Writes or deletes it, and flushes.
MUST_CHECK bool os_registry_write(Context *ctx, const char *path, StoredValue value);
// Tells Explorer and other running programs that the stored variables have changed.
void os_registry_announce(void);
bool os_registry_can_write(Context *ctx, const char *path);
// `text` with this process's %VARIABLES% filled in.
const char *os_registry_expand(Context *ctx, const char *text);

#endif
