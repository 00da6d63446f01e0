// Trying again while a virus scanner or an indexer has a file open.
#ifndef CORE_OS_WIN_RETRY_H
#define CORE_OS_WIN_RETRY_H

#include "core/base/context.h"

// After a failed open. Waits a little and returns true, for a few seconds in all: a loaded DLL is not let go at all.
bool retry_opening(unsigned *waited_ms);

// A rename or a deletion that is being tried.
typedef struct {
    const char *action, *path;
    const char *destination; // NULL for a deletion
    unsigned waited_ms;
    bool announced;
} Attempt;

// After the call has failed. Waits a little and returns true, or records the failure.
MUST_CHECK bool retry_attempt(Context *ctx, Attempt *attempt);

#endif
