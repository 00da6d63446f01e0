// Trying again while a virus scanner or an indexer has a file open.
#ifndef CORE_OS_WIN_RETRY_H
#define CORE_OS_WIN_RETRY_H

#include "core/base/context.h"

// After a failed open. Waits a little and returns true, for a few seconds in all: a loaded DLL is not let go at all.
bool retry_opening(unsigned *waited_ms);

// A rename or a deletion that is being tried.
typedef struct {
    const char *sentence; // for a failure; see core/os/failure.h
    const char *path;
    const char *destination; // NULL for a deletion
    unsigned waited_ms;
    bool announced;
    Error error; // once it has been given up
} Attempt;

// After the call has failed. Waits a little and returns true, or fills in the error.
MUST_CHECK bool retry_attempt(Context *ctx, Attempt *attempt);

#endif
