// How asking a server for something ended. Callers often have another source to try, so whatever returns a Fetch
// leaves no failure in the context: `fetch_require` makes it the operation's.
#ifndef RELEASES_DOWNLOAD_FETCH_H
#define RELEASES_DOWNLOAD_FETCH_H

#include "core/base/context.h"

typedef enum {
    FETCH_FOUND,
    FETCH_ABSENT,      // the server answered, and does not have it
    FETCH_UNREACHABLE, // no usable answer: the network, a certificate, a login page
    FETCH_NOT_CACHED,  // offline, and not fetched before
    FETCH_MANUAL,      // only the user can get it, after a login or with NVIDIA's installer
    FETCH_ALTERED,     // it arrived, with the wrong hash
    FETCH_DECLINED,    // its licence was not accepted
    FETCH_FAILED,      // no fault of the server's: a full disk, Ctrl-C, a file that is refused
} FetchStatus;

typedef struct {
    FetchStatus status;
    Error error; // unless it was found
} Fetch;

#define FETCHED ((Fetch){.status = FETCH_FOUND})

Fetch fetch_failure(Context *ctx, FetchStatus status, ErrorCode code, const char *hint, const char *format, ...)
    PRINTF_LIKE(5);
// FETCH_FAILED, with the failure that a step on this computer has just recorded.
Fetch fetch_failed_here(Context *ctx);
// Fails with its error unless it was found.
MUST_CHECK bool fetch_require(Context *ctx, Fetch fetch);

#endif
