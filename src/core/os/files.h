// Reading, writing and moving whole files, built on core/os/file.h.
#ifndef CORE_OS_FILES_H
#define CORE_OS_FILES_H

#include "core/os/file.h"

#include "core/os/text.h"

// The first `limit` bytes, followed by a NUL. Fails quietly.
bool read_head(Context *ctx, const char *path, size_t limit, Bytes *bytes);
// The decoded start of a file, or quietly NULL.
const char *read_text(Context *ctx, const char *path, size_t limit);

// Creates and flushes a new file.
MUST_CHECK bool write_new_file(Context *ctx, const char *path, Bytes bytes, unsigned mode);
#define SPARE_ENDING ".cudnnctl-new"
// The temporary file beside `path`, which new content is written to and then renamed from.
const char *spare_path(Context *ctx, const char *path);
// Writes beside `path`, flushes and renames, so that readers see the old text or the new.
MUST_CHECK bool replace_file(Context *ctx, const char *path, const char *text);
// Moves a file or link, across volumes too. `to` appears whole or not at all.
MUST_CHECK bool move_file(Context *ctx, const char *from, const char *to);
#endif
