#include "os/files.h"

#include "base/json.h"
#include "base/unicode.h"
#include "os/access.h"
#include "os/failure.h"
#include "os/hash.h"
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1024 * 1024, LOCK_WAIT_SECONDS = 300, LOCK_POLL_MS = 50, SPACE_MARGIN = 1024 * 1024 };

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

const char *decode_text(Context *ctx, Bytes bytes) {
    bool big_endian = bytes_start_with(bytes, "\xFE\xFF", 2);
    if (big_endian || bytes_start_with(bytes, "\xFF\xFE", 2)) {
        return utf8_from_utf16(ctx, bytes_from(bytes, 2), big_endian);
    }
    if (bytes.size >= 4 && !bytes_u8(bytes, 0) != !bytes_u8(bytes, 1) && !bytes_u8(bytes, 2) != !bytes_u8(bytes, 3)) {
        return utf8_from_utf16(ctx, bytes, !bytes_u8(bytes, 0));
    }
    if (bytes_start_with(bytes, "\xEF\xBB\xBF", 3)) {
        bytes = bytes_from(bytes, 3);
    }
    const char *text = str_slice(ctx, (const char *)bytes.data, bytes.size);
    return utf8_is_valid(text) ? text : str_or(os_decode_legacy(ctx, text), utf8_repair(ctx, text));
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

bool replace_file(Context *ctx, const char *path, const char *text) {
    const char *spare = str_format(ctx, "%s.cudnnctl-new", path);
    FileInfo old = os_stat(ctx, path);
    if (os_remove(ctx, spare) &&
        write_new_file(ctx, spare, bytes_of(text), old.kind == FILE_REGULAR ? old.mode : MODE_DATA) &&
        os_rename(ctx, spare, path) == RENAME_DONE) {
        os_flush_folder(ctx, path_parent(ctx, path));
        return true;
    }
    discard_tree(ctx, spare);
    return false;
}

// Reads a file into `hash`, and into `copy` if there is one.
static bool stream(Context *ctx, const char *path, Hash *hash, File *copy) {
    const char *activity = str_format(ctx, "%s %s", copy ? "copying" : "checking", path_name(path));
    uint64_t size = os_stat(ctx, path).size;
    File *file = os_open(ctx, path);
    unsigned char *buffer = malloc(CHUNK);
    bool ok = file && (buffer || fail_because(ctx, CAUSE_OTHER, "read", path, "out of memory"));
    size_t got = 1;
    for (uint64_t offset = 0; ok && got; offset += got) {
        ok = os_read(file, offset, buffer, CHUNK, &got) && (!copy || os_write(copy, (Bytes){buffer, got}));
        hash_add(hash, (Bytes){buffer, got});
        ctx_progress(ctx, activity, offset + got, size);
    }
    free(buffer);
    os_close(file);
    return ok;
}

const char *copy_file(Context *ctx, const char *from, const char *to, unsigned mode) {
    Hash *hash = hash_start(ctx);
    File *copy = os_create(ctx, to, mode);
    bool ok = copy && stream(ctx, from, hash, copy) && os_flush(copy);
    os_close(copy);
    return ok ? hash_finish(ctx, hash) : NULL;
}

const char *hash_files(Context *ctx, List paths) {
    Hash *hash = hash_start(ctx);
    EACH (const char, path, paths) {
        if (!stream(ctx, path, hash, NULL)) {
            return NULL;
        }
    }
    return hash_finish(ctx, hash);
}

const char *hash_file(Context *ctx, const char *path) {
    return hash_files(ctx, list_of(ctx, path));
}

const char *hash_bytes(Context *ctx, Bytes bytes) {
    Hash *hash = hash_start(ctx);
    hash_add(hash, bytes);
    return hash_finish(ctx, hash);
}

bool make_folders(Context *ctx, const char *path) {
    if (os_stat(ctx, path).kind == FILE_FOLDER) {
        return true;
    }
    const char *parent = path_parent(ctx, path);
    return (path_equal(parent, path) || make_folders(ctx, parent)) && os_make_folder(ctx, path);
}

bool remove_tree(Context *ctx, const char *path) {
    List names = {0};
    if (os_lstat(ctx, path).kind == FILE_FOLDER) {
        os_list(ctx, path, &names);
    }
    EACH (const char, name, names) {
        if (!remove_tree(ctx, path_join(ctx, path, name))) {
            return false;
        }
    }
    return os_remove(ctx, path);
}

void discard_tree(Context *ctx, const char *path) {
    Error earlier = ctx->error;
    if (!remove_tree(ctx, path)) {
        ctx->error = earlier;
    }
}

void discard_if_empty(Context *ctx, const char *folder) {
    List names = {0};
    Error earlier = ctx->error;
    if (os_lstat(ctx, folder).kind == FILE_FOLDER && os_list(ctx, folder, &names) && !names.count &&
        !os_remove(ctx, folder)) {
        ctx->error = earlier;
    }
}

typedef struct {
    Context *ctx;
    const char *path;
} Scratch;

static void discard_scratch(void *scratch) {
    discard_tree(((Scratch *)scratch)->ctx, ((Scratch *)scratch)->path);
}

const char *make_scratch_folder(Context *ctx, const char *parent) {
    Scratch *scratch = NEW(ctx, Scratch);
    // The address tells apart the folders that one operation makes in one millisecond.
    const char *name = str_format(ctx, "cudnnctl-%lu-%llu-%x", os_process_id(), (unsigned long long)os_now(),
                                  (unsigned)((uintptr_t)scratch & 0xFFFFF));
    *scratch = (Scratch){ctx, path_join(ctx, parent, name)};
    if (os_lstat(ctx, scratch->path).kind != FILE_ABSENT) {
        fail_because(ctx, CAUSE_NO_PERMISSION, "create", scratch->path, "the name is taken or cannot be reached");
        return NULL;
    }
    if (!make_folders(ctx, scratch->path)) {
        return NULL;
    }
    ctx_defer(ctx, discard_scratch, scratch);
    return scratch->path;
}

static bool duplicate(Context *ctx, const char *from, const char *to) {
    FileInfo info = os_lstat(ctx, from);
    if (info.kind == FILE_LINK) {
        return os_make_link(ctx, to, str_or(os_read_link(ctx, from), ""));
    }
    if (!copy_file(ctx, from, to, info.mode)) {
        return false;
    }
    os_restore_attributes(ctx, to, info);
    return true;
}

bool move_file(Context *ctx, const char *from, const char *to, const char *spare) {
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

const char *existing_ancestor(Context *ctx, const char *path) {
    const char *parent = path_parent(ctx, path);
    return os_stat(ctx, path).kind == FILE_FOLDER || path_equal(parent, path) ? path : existing_ancestor(ctx, parent);
}

bool require_space(Context *ctx, const char *folder, uint64_t needed) {
    uint64_t available = os_free_space(ctx, existing_ancestor(ctx, folder));
    if (!needed || (needed < available && available - needed >= SPACE_MARGIN)) {
        return true;
    }
    return fail_because(ctx, CAUSE_DISK_FULL, "write to", folder,
                        str_format(ctx, "not enough disk space: %s is needed and %s is free",
                                   str_size(ctx, needed + SPACE_MARGIN), str_size(ctx, available)));
}

bool lock_folder(Context *ctx, const char *folder) {
    const uint64_t limit = (uint64_t)LOCK_WAIT_SECONDS * 1000;
    for (uint64_t waited = 0; waited < limit; waited += LOCK_POLL_MS) {
        LockOutcome outcome = os_try_lock(ctx, folder);
        if (outcome != LOCK_BUSY) {
            return outcome == LOCK_TAKEN;
        }
        ctx_progress(ctx, "waiting for another cudnnctl", waited, limit);
        os_sleep(LOCK_POLL_MS);
    }
    return fail(ctx, "busy", "wait for it to finish, or answer its question, then run the command again",
                "another cudnnctl has held \"%s\" for %d seconds", folder, LOCK_WAIT_SECONDS);
}

void remember_hash(Context *ctx, const char *stamp, const char *sha256) {
    if (!ctx->known_hashes) {
        ctx->known_hashes = json_keep(ctx, json_object());
    }
    if (stamp && sha256 && json_is_object((json_t *)ctx->known_hashes)) {
        put_text(ctx->known_hashes, stamp, sha256);
    }
}

void distrust_stamps(Context *ctx) {
    ctx->known_hashes = json_null();
}

const char *known_hash(Context *ctx, const char *path) {
    const char *stamp = os_file_stamp(ctx, path);
    const char *known = stamp ? get_text(ctx->known_hashes, stamp) : NULL;
    return known ? str_copy(ctx, known) : hash_file(ctx, path);
}
