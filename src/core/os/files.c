#include "core/os/files.h"

#include "core/base/json.h"
#include "core/os/access.h"
#include "core/os/digest.h"
#include "core/os/failure.h"
#include "core/os/folders.h"
#include "core/os/hash.h"
#include "core/os/system.h"

#include <stdlib.h>
#include <string.h>

bool read_head(Context *ctx, const char *path, size_t limit, Bytes *bytes) {
    FileInfo info = os_stat(ctx, path);
    if (info.kind != FILE_REGULAR) {
        return false;
    }
    // Files under /proc claim to be empty.
    size_t size = info.size && info.size < limit ? (size_t)info.size : limit;
    unsigned char *data = ctx_alloc(ctx, size + 1);
    Error earlier = ctx_take_error(ctx);
    File *file = os_open(ctx, path);
    bool ok = file != NULL;
    size_t used = 0;
    for (size_t got = 1; ok && got && used < size; used += got) {
        ok = os_read(file, used, data + used, size - used, &got);
    }
    os_close(file);
    ctx->error = earlier;
    *bytes = (Bytes){data, used};
    return ok;
}

const char *read_text(Context *ctx, const char *path, size_t limit) {
    Bytes bytes;
    return read_head(ctx, path, limit, &bytes) ? decode_text(ctx, bytes) : NULL;
}

bool write_new_file(Context *ctx, const char *path, Bytes bytes, unsigned mode) {
    File *file = os_create(ctx, path, mode);
    bool ok = file && os_write(file, bytes) && os_flush(file);
    os_close(file);
    return ok;
}

const char *spare_path(Context *ctx, const char *path) {
    return str_format(ctx, "%s" SPARE_ENDING, path);
}

static bool write_replacement(Context *ctx, const char *spare, const char *text, FileInfo old) {
    if (old.kind != FILE_REGULAR) {
        return write_new_file(ctx, spare, bytes_of(text), MODE_DATA);
    }
    if (!write_new_file(ctx, spare, bytes_of(text), old.mode)) {
        return false;
    }
    // The umask is for new files, and may have narrowed this one.
    return os_stat(ctx, spare).mode == old.mode || os_set_mode(ctx, spare, old.mode);
}

bool replace_file(Context *ctx, const char *path, const char *text) {
    const char *spare = spare_path(ctx, path);
    if (os_remove(ctx, spare) && write_replacement(ctx, spare, text, os_stat(ctx, path)) &&
        os_rename(ctx, spare, path) == RENAME_DONE) {
        os_flush_folder(ctx, path_parent(ctx, path));
        return true;
    }
    discard_tree(ctx, spare);
    return false;
}

static bool duplicate(Context *ctx, const char *from, const char *to) {
    FileInfo info = os_lstat(ctx, from);
    if (info.kind == FILE_LINK) {
        return os_make_link(ctx, to, str_or(os_read_link(ctx, from), ""));
    }
    if (!copy_file(ctx, from, to, info.mode, NULL)) {
        return false;
    }
    os_restore_attributes(ctx, to, info);
    return true;
}

bool move_file(Context *ctx, const char *from, const char *to) {
    const char *spare = spare_path(ctx, to);
    RenameOutcome outcome = os_rename(ctx, from, to);
    if (outcome != RENAME_OTHER_VOLUME) {
        return outcome == RENAME_DONE;
    }
    if (!os_remove(ctx, spare) || !duplicate(ctx, from, spare) || os_rename(ctx, spare, to) != RENAME_DONE) {
        discard_tree(ctx, spare);
        return false;
    }
    os_flush_folder(ctx, path_parent(ctx, to));
    return os_remove(ctx, from);
}
