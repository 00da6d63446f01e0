#include "releases/archive/entry.h"

#include "core/base/path.h"
#include "core/base/str.h"
#include "core/os/text.h"

#include <string.h>

const char *entry_name(Context *ctx, const char *bytes) {
    // Folder by folder: libarchive turns a backslash in a RAR name into a slash even inside a GBK character.
    List names = {0};
    EACH (const char, part, str_fields(ctx, bytes, '/')) {
        list_add(ctx, &names, decode_text(ctx, bytes_of(part)));
    }
    char *name = str_join(ctx, names, "/");

    // A line end in a name could make a message say anything.
    for (char *at = name; (at = strpbrk(at, "\\\n")); at++) {
        *at = *at == '\n' ? '?' : '/';
    }
    return name;
}

bool fail_too_large(Context *ctx, const char *archive, const char *limit) {
    return fail(ctx, ERR_ARCHIVE_TOO_LARGE, _("give cudnnctl an archive or folder that holds only cuDNN"),
                _("\"%s\" holds more than %s"), archive, limit);
}

bool fail_unsafe(Context *ctx, const char *archive, const char *fault) {
    return fail(ctx, ERR_ARCHIVE_UNSAFE, _("do not use this file; download the archive from NVIDIA"),
                _("\"%s\" is unsafe: %s"), archive, fault);
}

bool fail_corrupt(Context *ctx, const char *archive, const char *fault) {
    return fail(ctx, ERR_ARCHIVE_CORRUPT, _("download the archive again"), _("\"%s\" is corrupt (%s)"), archive, fault);
}

// How many folders down `path` ends, when followed from `depth`. Negative once it has left the archive.
static long depth_after(const char *path, long depth, bool may_climb) {
    if (path_is_absolute(path)) {
        return -1;
    }
    for (size_t length; depth >= 0 && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && str_starts(path, "..")) {
            depth = may_climb ? depth - 1 : -1;
        } else {
            depth += length > 1 || *path != '.';
        }
    }
    return depth;
}

// Names never become paths on disk. An archive that tries to escape is refused all the same: it is not NVIDIA's.
bool entry_check(Context *ctx, const char *archive, const Entry *entry, size_t count) {
    if (count > MOST_ENTRIES) {
        return fail_too_large(ctx, archive, str_format(ctx, _("%d entries"), MOST_ENTRIES));
    }
    if (strlen(entry->path) > LONGEST_ENTRY_NAME) {
        return fail_too_large(ctx, archive, str_format(ctx, _("%d bytes in one name"), LONGEST_ENTRY_NAME));
    }
    long depth = depth_after(entry->path, 0, false);
    return (depth >= 0 &&
            (!entry->link || depth_after(entry->link, entry->is_hard_link || !depth ? 0 : depth - 1, true) >= 0)) ||
           fail_unsafe(ctx, archive, str_format(ctx, _("the entry \"%s\" would escape its folder"), entry->path));
}
