// One part of an install's work alone, on one core, with the program's own routines.
// Usage: floor hash|largest|inflate|unpack ZIP, or floor write ZIP FILE. "unpack" also hashes what comes out.
#include "core/os/digest.h"
#include "releases/archive/source.h"
#include "releases/archive/zip_job.h"

#include <stdio.h>
#include <string.h>

enum { PIECE = 256 * 1024 };

static bool run_alone(Context *ctx, Job *job) {
    unsigned char *piece = ctx_alloc(ctx, PIECE);
    size_t got;
    do {
        if (!job->fill(ctx, job, piece, PIECE, &got) || !job->drain(ctx, job, (Bytes){piece, got})) {
            return false;
        }
    } while (got);
    return true;
}

static bool write_bytes(Context *ctx, const char *path, uint64_t size) {
    Bytes piece = {memset(ctx_alloc(ctx, PIECE), 1, PIECE), PIECE};
    File *file = os_create(ctx, path, MODE_DATA);
    for (uint64_t done = 0; file && done < size; done += PIECE) {
        if (!os_write(file, piece)) {
            return false;
        }
    }
    return file && os_flush(file);
}

static bool run(Context *ctx, const char *part, const Source *source, const char *output) {
    const ZipEntry *largest = NULL;
    uint64_t size = 0;
    EACH (const ZipEntry, zip, source->zip_entries) {
        largest = !largest || zip->entry.size > largest->entry.size ? zip : largest;
        size += zip->entry.size;
        if (str_match(part, "inflate|unpack") &&
            !run_alone(ctx, zip_job(ctx, source->path, zip, str_equal(part, "unpack") ? NEW(ctx, Sink) : NULL))) {
            return false;
        }
    }
    if (str_equal(part, "hash")) {
        return run_alone(ctx, reading_job(ctx, source->path, NEW(ctx, Sink)));
    }
    if (str_equal(part, "largest")) {
        return run_alone(ctx, zip_job(ctx, source->path, largest, NULL));
    }
    return !output || write_bytes(ctx, output, size);
}

int main(int argc, char **argv) {
    Context ctx = {0};
    Source source;
    bool ok = argc > 2 && source_open(&ctx, argv[2], &source) && source.zip_entries.count &&
              run(&ctx, argv[1], &source, argv[3]);
    if (!ok) {
        (void)fprintf(stderr, "floor: %s\n", str_or(ctx.error.message, "give a part and a plain zip"));
    }
    ctx_release(&ctx);
    return !ok;
}
