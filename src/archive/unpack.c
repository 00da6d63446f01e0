// Collecting the members of an archive or folder, through archives inside it.
#include "archive/reader.h"
#include "os/hash.h"
#include "os/system.h"

#include <string.h>

typedef struct {
    Context *ctx;
    Source *outermost;
    const char *scratch;
    size_t files_written, entries_seen;
    uint64_t unpacked;
} Unpacker;

static bool is_member(Context *ctx, const char *name) {
    return part_name_parse(ctx, name).role != ROLE_NONE ||
           str_match(name, "LICENSE|License.txt|NVIDIA_SLA*cuDNN*.txt|METADATA");
}

static bool is_wanted(Context *ctx, const Source *source, const char *entry) {
    return source->wants ? source->wants(ctx, entry, source->wants_argument) : is_member(ctx, path_name(entry));
}

static bool is_archive_name(const char *name) {
    return str_match(name, "*.zip|*.rar|*.7z|*.tar|*.tgz|*.tar.gz|*.tar.xz|*.txz|*.whl") && !str_starts(name, "._");
}

static bool fail_too_large(Context *ctx, const char *path, const char *limit) {
    return fail(ctx, "archive-too-large", "give cudnnctl an archive or folder that holds only cuDNN",
                "\"%s\" holds more than %s", path, limit);
}

static bool count_unpacked(Unpacker *unpacker, uint64_t size) {
    if (size <= LARGEST_UNPACKED - unpacker->unpacked) {
        unpacker->unpacked += size;
        return true;
    }
    return fail_too_large(unpacker->ctx, unpacker->outermost->path, str_size(unpacker->ctx, LARGEST_UNPACKED));
}

static Member *new_member(Context *ctx, const char *folder, const char *name, const char *path) {
    Member *member = NEW(ctx, Member);
    *member = (Member){.folder = folder, .name = name, .part = part_name_parse(ctx, name), .path = path};
    return member;
}

static const char *inside(Context *ctx, const char *folder, const char *name) {
    return *folder && *name ? str_format(ctx, "%s/%s", folder, name) : str_or(folder, name);
}

bool source_check(Context *ctx, Source *source) {
    if (source->format != FORMAT_ZIP && source->format != FORMAT_7Z) {
        // A compressed tar has no directory; it will need at least its own size.
        if (source->unpacked_size < source->size) {
            source->unpacked_size = source->size;
        }
        return true;
    }
    os_use_utf8_locale(ctx);
    Unpacker counter = {.ctx = ctx, .outermost = source};
    Reader *reader = reader_open(ctx, source);
    Entry entry;
    while (reader && reader_next(reader, &entry) && count_unpacked(&counter, entry.size)) {
        if (!entry.path) {
            reader_close(reader);
            return true;
        }
        if (is_wanted(ctx, source, entry.path)) {
            source->unpacked_size += entry.size;
        }
    }
    return false;
}

// Reads an entry to its end, which checks its CRC, and into `member`'s file if there is one.
static bool read_entry(Unpacker *unpacker, Reader *reader, const Entry *entry, Member *member) {
    Context *ctx = unpacker->ctx;
    File *file = NULL;
    Hash *hash = NULL;
    if (!count_unpacked(unpacker, entry->size)) {
        return false;
    }
    if (member) {
        // Files are numbered, so no name from the archive reaches the file system.
        member->path = path_join(ctx, unpacker->scratch, str_format(ctx, "%zu", unpacker->files_written++));
        file = require_space(ctx, unpacker->scratch, entry->size)
                   ? os_create(ctx, member->path,
                               member->part.role == ROLE_LIBRARY || str_match(entry->path, "*/bin/*|*.so.#*")
                                   ? MODE_PROGRAM
                                   : MODE_DATA)
                   : NULL;
        if (!file) {
            return false;
        }
        hash = hash_start(ctx);
    }
    uint64_t size = 0;
    Bytes piece;
    do {
        if (!reader_data(reader, &piece)) {
            return false;
        }
        size += piece.size;
        if (size > entry->size || (!piece.size && size < entry->size)) {
            return fail(ctx, "archive-corrupt", "download the archive again",
                        "\"%s\" is corrupt: \"%s\" is not of its stated size", unpacker->outermost->path, entry->path);
        }
        if (file && !os_write(file, piece)) {
            return false;
        }
        if (hash) {
            hash_add(hash, piece);
        }
    } while (piece.size);
    if (!member) {
        return true;
    }
    member->sha256 = hash_finish(ctx, hash);
    bool flushed = os_flush(file);
    os_close(file);
    return flushed;
}

static bool keep(Unpacker *unpacker, List *list, const Member *member) {
    list_add(unpacker->ctx, list, member);
    int limit = unpacker->outermost->wants ? MOST_WANTED : MOST_MEMBERS;
    return list->count <= (size_t)limit || fail_too_large(unpacker->ctx, unpacker->outermost->path,
                                                          str_format(unpacker->ctx, "%d cuDNN or CUDA files", limit));
}

static bool read_archive(Unpacker *unpacker, const Source *source, const char *prefix, List *inner) {
    Context *ctx = unpacker->ctx;
    Reader *reader = reader_open(ctx, source);
    Entry entry;
    while (reader && reader_next(reader, &entry)) {
        if (!entry.path) {
            bool whole = reader_finish(reader);
            reader_close(reader);
            return whole;
        }
        const char *name = path_name(entry.path);
        const char *folder = inside(ctx, prefix, path_parent(ctx, entry.path));
        bool nested = entry.is_file && !source->wants && is_archive_name(name);
        bool wanted = nested || ((entry.is_file || entry.link) && is_wanted(ctx, source, entry.path));
        Member *member = wanted ? new_member(ctx, folder, name, NULL) : NULL;
        if (member && entry.link) {
            member->link = path_name(entry.link);
        }
        if (entry.is_file && !read_entry(unpacker, reader, &entry, member)) {
            return false;
        }
        if (!keep(unpacker, nested ? inner : &unpacker->outermost->members, member)) {
            return false;
        }
    }
    return false;
}

static bool read_folder(Unpacker *unpacker, const char *path, const char *folder, int depth, List *inner) {
    Context *ctx = unpacker->ctx;
    List names = {0};
    if (!os_list(ctx, path, &names) && !depth) {
        return fail(ctx, "no-permission", "check the folder's permissions", "cannot list \"%s\"", path);
    }
    unpacker->entries_seen += names.count;
    if (unpacker->entries_seen > MOST_ENTRIES) {
        return fail_too_large(ctx, unpacker->outermost->path, str_format(ctx, "%d files", MOST_ENTRIES));
    }
    EACH (const char, name, names) {
        const char *child = path_join(ctx, path, name);
        FileKind kind = os_lstat(ctx, child).kind;
        if (kind == FILE_FOLDER && depth < DEEPEST_FOLDER) {
            if (!read_folder(unpacker, child, inside(ctx, folder, name), depth + 1, inner)) {
                return false;
            }
        } else if ((is_member(ctx, name) || is_archive_name(name)) && os_stat(ctx, child).kind == FILE_REGULAR) {
            Member *member = new_member(ctx, folder, name, child);
            const char *real = kind == FILE_LINK ? os_real_path(ctx, child) : child;
            // A link to a file elsewhere stands for that file.
            if (kind == FILE_LINK && path_equal(path_parent(ctx, real), os_real_path(ctx, path)) &&
                is_member(ctx, path_name(real))) {
                member->link = path_name(real);
                member->path = NULL;
            }
            if (!keep(unpacker, is_archive_name(name) ? inner : &unpacker->outermost->members, member)) {
                return false;
            }
        }
    }
    return true;
}

static size_t count_libraries(List members) {
    size_t count = 0;
    EACH (const Member, member, members) {
        count += member->part.role == ROLE_LIBRARY;
    }
    return count;
}

static bool collect(Unpacker *unpacker, const Source *source, const char *prefix, int nesting);

static bool collect_inner(Unpacker *unpacker, const Member *archive, int nesting) {
    Context *ctx = unpacker->ctx;
    const char *label = inside(ctx, archive->folder, archive->name);
    Source source;
    if (source_open(ctx, archive->path, &source) && collect(unpacker, &source, label, nesting)) {
        list_add(ctx, &unpacker->outermost->nested, label);
        return true;
    }
    ctx->error.message =
        str_replace(ctx, ctx->error.message, archive->path, path_join(ctx, unpacker->outermost->path, label));
    return false;
}

static bool collect(Unpacker *unpacker, const Source *source, const char *prefix, int nesting) {
    List inner = {0};
    size_t libraries = count_libraries(unpacker->outermost->members);
    if (!(source->format == FORMAT_FOLDER ? read_folder(unpacker, source->path, prefix, 0, &inner)
                                          : read_archive(unpacker, source, prefix, &inner))) {
        return false;
    }
    if (count_libraries(unpacker->outermost->members) > libraries || nesting == DEEPEST_NESTING) {
        return true;
    }
    // Beside a cuDNN archive, people pack others, such as zlib's.
    List named = {0};
    EACH (const Member, archive, inner) {
        list_add(unpacker->ctx, &named, str_match(archive->name, "*cudnn*") ? archive : NULL);
    }
    if (source->format == FORMAT_FOLDER && named.count > 1) {
        return fail(unpacker->ctx, "several-releases", "name the archive that you want",
                    "\"%s\" holds %zu cuDNN archives", source->path, named.count);
    }
    EACH (const Member, archive, named.count || source->format == FORMAT_FOLDER ? named : inner) {
        if (!collect_inner(unpacker, archive, nesting + 1)) {
            return false;
        }
    }
    return true;
}

bool source_unpack(Context *ctx, Source *source, const char *scratch) {
    os_use_utf8_locale(ctx);
    Unpacker unpacker = {.ctx = ctx, .outermost = source, .scratch = scratch};
    return require_space(ctx, scratch, source->unpacked_size) && collect(&unpacker, source, "", 0);
}
