#include "releases/archive/entry.h"

#include "core/base/path.h"
#include "core/base/str.h"
#include "core/os/text.h"

#include <string.h>

const char *entry_name(Context *ctx, const char *bytes) {
    // Folder by folder: libarchive turns a backslash in a RAR name into a slash even inside a GBK character.
    StringList names = {0};
    EACH (const char, part, str_fields(ctx, bytes, '/')) {
        list_add(ctx, &names, decode_text(ctx, bytes_of(part)));
    }
    char *name = str_join(ctx, names, "/");

    // A line end in a name could make a message say anything.
    for (char *at = name; *at; at++) {
        if (*at == '\n') {
            *at = '?';
        } else if (*at == '\\') {
            *at = '/';
        }
    }
    return name;
}

static const char *limit_sentence(Context *ctx, const char *archive, Limit limit, uint64_t most) {
    size_t count = (size_t)most;
    switch (limit) {
    case LIMIT_ENTRIES:
        return str_format(ctx, P_("\"%s\" holds more than %zu entry", "\"%s\" holds more than %zu entries", count),
                          archive, count);
    case LIMIT_FILES:
        return str_format(ctx, P_("\"%s\" holds more than %zu file", "\"%s\" holds more than %zu files", count),
                          archive, count);
    case LIMIT_MEMBERS:
        return str_format(ctx,
                          P_("\"%s\" holds more than %zu cuDNN or CUDA file",
                             "\"%s\" holds more than %zu cuDNN or CUDA files", count),
                          archive, count);
    case LIMIT_NAME_LENGTH:
        return str_format(
            ctx,
            P_("\"%s\" holds more than %zu byte in one name", "\"%s\" holds more than %zu bytes in one name", count),
            archive, count);
    case LIMIT_UNPACKED_SIZE:
        break;
    }
    // TRANSLATORS: an archive, and a size such as "32 GB"
    return str_format(ctx, _("\"%s\" holds more than %s"), archive, str_size(ctx, most));
}

bool fail_too_large(Context *ctx, const char *archive, Limit limit, uint64_t most) {
    return fail(ctx, ERR_ARCHIVE_TOO_LARGE, _("give cudnnctl an archive or folder that holds only cuDNN"), "%s",
                limit_sentence(ctx, archive, limit, most));
}

bool fail_unsafe(Context *ctx, const char *archive, const char *fault) {
    return fail(ctx, ERR_ARCHIVE_UNSAFE, _("do not use this file; download the archive from NVIDIA"),
                _("\"%s\" is unsafe: %s"), archive, fault);
}

bool fail_corrupt(Context *ctx, const char *archive, const char *fault) {
    return fail(ctx, ERR_ARCHIVE_CORRUPT, _("download the archive again"), _("\"%s\" is corrupt (%s)"), archive, fault);
}

// How many folders down `path` ends, when followed from `depth`. Negative once it has left the archive.
static long depth_after(const char *path, long depth) {
    if (path_is_absolute(path)) {
        return -1;
    }
    path += strspn(path, "/");
    while (depth >= 0 && *path) {
        size_t length = strcspn(path, "/");
        if (length == 2 && str_starts(path, "..")) {
            depth--;
        } else if (length > 1 || *path != '.') {
            depth++;
        }
        path += length;
        path += strspn(path, "/");
    }
    return depth;
}

// Only a link's target may have ".." in it.
static bool stays_inside(const Entry *entry) {
    long depth = depth_after(entry->path, 0);
    if (depth < 0 || str_match(entry->path, "..|../*|*/..|*/../*")) {
        return false;
    }
    if (!entry->link) {
        return true;
    }

    // A hard link's target starts at the top, and a symbolic link's in its own folder.
    long start = 0;
    if (!entry->is_hard_link && depth > 0) {
        start = depth - 1;
    }
    return depth_after(entry->link, start) >= 0;
}

// Names never become paths on disk. An archive that tries to escape is refused all the same: it is not NVIDIA's.
bool entry_check(Context *ctx, const char *archive, const Entry *entry, size_t count) {
    if (count > MOST_ENTRIES) {
        return fail_too_large(ctx, archive, LIMIT_ENTRIES, MOST_ENTRIES);
    }
    if (strlen(entry->path) > LONGEST_ENTRY_NAME) {
        return fail_too_large(ctx, archive, LIMIT_NAME_LENGTH, LONGEST_ENTRY_NAME);
    }
    if (!stays_inside(entry)) {
        return fail_unsafe(ctx, archive, str_format(ctx, _("the entry \"%s\" would escape its folder"), entry->path));
    }
    return true;
}
