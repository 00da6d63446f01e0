// The codes and hints of failed system calls, shared by both systems.
#ifndef CORE_OS_FAILURE_H
#define CORE_OS_FAILURE_H

#include "core/base/context.h"

typedef enum { CAUSE_OTHER, CAUSE_NOT_FOUND, CAUSE_NO_PERMISSION, CAUSE_DISK_FULL, CAUSE_IN_USE, CAUSE_HELD_UP } Cause;

// The sentences that the functions below take. Each is given a path, and then a reason.
#define CANNOT_EXAMINE N_("cannot examine \"%s\": %s")
#define CANNOT_OPEN N_("cannot open \"%s\": %s")
#define CANNOT_READ N_("cannot read \"%s\": %s")
#define CANNOT_CREATE N_("cannot create \"%s\": %s")
#define CANNOT_CREATE_FOLDER N_("cannot create the folder \"%s\": %s")
#define CANNOT_CREATE_LINK N_("cannot create the link \"%s\": %s")
#define CANNOT_WRITE N_("cannot write \"%s\": %s")
#define CANNOT_WRITE_TO N_("cannot write to \"%s\": %s")
#define CANNOT_FLUSH N_("cannot flush \"%s\": %s")
#define CANNOT_CHANGE N_("cannot change \"%s\": %s")
#define CANNOT_MOVE N_("cannot move \"%s\": %s")
#define CANNOT_REMOVE N_("cannot remove \"%s\": %s")
#define CANNOT_LOCK N_("cannot lock \"%s\": %s")
#define CANNOT_PROTECT N_("cannot protect \"%s\": %s")
#define CANNOT_START N_("cannot start \"%s\": %s")
#define CANNOT_ELEVATE N_("cannot start \"%s\" as administrator: %s")

// These describe a failure and record nothing. system_error takes the reason from the system's last error.
Error error_because(Context *ctx, Cause cause, const char *sentence, const char *path, const char *reason);
Error system_error(Context *ctx, const char *sentence, const char *path);

// These record one, and return false.
bool record_failure(Context *ctx, Error error);
bool fail_because(Context *ctx, Cause cause, const char *sentence, const char *path, const char *reason);
bool fail_system(Context *ctx, const char *sentence, const char *path);

// After a call of the C library, or of a library that uses its allocator, has failed: leaves if errno says ENOMEM.
void check_errno_for_memory(void);

#endif
