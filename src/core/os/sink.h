// Where a stream of bytes ends: in a SHA-256 and, if it has a path, in a new file.
#ifndef CORE_OS_SINK_H
#define CORE_OS_SINK_H

#include "core/os/file.h"
#include "core/os/hash.h"

typedef struct {
    const char *path;
    unsigned mode;
    char sha256[65]; // once it has ended
    Hash *hash;
    File *file;

} Sink;

// An empty piece ends it, and flushes the file. Every call takes the same context.
MUST_CHECK bool sink_take(Context *ctx, Sink *sink, Bytes piece);

#endif
