#include "releases/download/fetch.h"

#include "core/base/str.h"
#include "core/os/failure.h"

Fetch fetch_failure(Context *ctx, FetchStatus status, ErrorCode code, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = str_format_list(ctx, format, arguments);
    va_end(arguments);
    return (Fetch){status, {code, message, hint}};
}

Fetch fetch_failed_here(Context *ctx) {
    return (Fetch){FETCH_FAILED, ctx_take_error(ctx)};
}

bool fetch_require(Context *ctx, Fetch fetch) {
    if (fetch.status != FETCH_FOUND) {
        return record_failure(ctx, fetch.error);
    }
    return true;
}
