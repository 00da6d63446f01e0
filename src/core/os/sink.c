#include "core/os/sink.h"

#include <string.h>

bool sink_take(Context *ctx, Sink *sink, Bytes piece) {
    if (!sink->hash) {
        sink->hash = hash_start(ctx);
        if (sink->path) {
            sink->file = os_create(ctx, sink->path, sink->mode);
        }
    }
    if (sink->path && !sink->file) {
        return false;
    }
    if (piece.size) {
        hash_add(sink->hash, piece);
        return !sink->file || os_write(sink->file, piece);
    }

    // An empty piece is the end.
    memcpy(sink->sha256, hash_finish(ctx, sink->hash), sizeof sink->sha256);
    bool flushed = !sink->file || os_flush(sink->file);
    os_close(sink->file);
    return flushed;
}
