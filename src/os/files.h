// Whole-file and whole-folder work, built on os/file.h.
#ifndef OS_FILES_H
#define OS_FILES_H

#include "os/file.h"

// The first `limit` bytes, followed by a NUL. Fails quietly.
bool read_head(Context *ctx, const char *path, size_t limit, Bytes *bytes);
// Text as UTF-8, whether saved with a BOM, as UTF-16 or in a code page.
const char *decode_text(Context *ctx, Bytes bytes);
// The decoded start of a file, or quietly NULL.
const char *read_text(Context *ctx, const char *path, size_t limit);

// Creates and flushes a new file.
MUST_CHECK bool write_new_file(Context *ctx, const char *path, Bytes bytes, unsigned mode);
// Writes beside `path`, flushes and renames, so that readers see the old text or the new.
MUST_CHECK bool replace_file(Context *ctx, const char *path, const char *text);
// Creates and flushes a copy. Returns the SHA-256 of what was written.
const char *copy_file(Context *ctx, const char *from, const char *to, unsigned mode);
// The SHA-256 of the files, one after the other.
const char *hash_files(Context *ctx, List paths);
const char *hash_file(Context *ctx, const char *path);
const char *hash_bytes(Context *ctx, Bytes bytes);

MUST_CHECK bool make_folders(Context *ctx, const char *path);
// Never follows a link.
MUST_CHECK bool remove_tree(Context *ctx, const char *path);
// Best effort; keeps the context's error as it was.
void discard_tree(Context *ctx, const char *path);
void discard_if_empty(Context *ctx, const char *folder);
// A folder that is removed with the context.
const char *make_scratch_folder(Context *ctx, const char *parent);
// Moves a file or link, across volumes too. `to` appears whole or not at all; `spare` is a free name beside it.
MUST_CHECK bool move_file(Context *ctx, const char *from, const char *to, const char *spare);
// `path`, or its nearest parent that exists.
const char *existing_ancestor(Context *ctx, const char *path);
MUST_CHECK bool require_space(Context *ctx, const char *folder, uint64_t needed);
// Waits a bounded time for another cudnnctl to let go of the folder.
MUST_CHECK bool lock_folder(Context *ctx, const char *folder);

// Files that are known by their stamp (os_file_stamp) need not be read again for their hash.
void remember_hash(Context *ctx, const char *stamp, const char *sha256);
// From now on, every hash is read from the file.
void distrust_stamps(Context *ctx);
const char *known_hash(Context *ctx, const char *path);

#endif
