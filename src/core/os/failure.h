// The codes and hints of failed system calls, shared by both systems.
#ifndef CORE_OS_FAILURE_H
#define CORE_OS_FAILURE_H

#include "core/base/context.h"

typedef enum { CAUSE_OTHER, CAUSE_NOT_FOUND, CAUSE_NO_PERMISSION, CAUSE_DISK_FULL, CAUSE_IN_USE, CAUSE_HELD_UP } Cause;

bool fail_because(Context *ctx, Cause cause, const char *action, const char *path, const char *reason);
// Records the system's last error as the reason why `action` on `path` failed.
bool fail_system(Context *ctx, const char *action, const char *path);

// After a call of the C library, or of a library that uses its allocator, has failed: leaves if errno says ENOMEM.
void check_errno_for_memory(void);

#endif
