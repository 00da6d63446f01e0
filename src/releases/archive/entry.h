// An entry of an archive, whichever reader found it.
#ifndef RELEASES_ARCHIVE_ENTRY_H
#define RELEASES_ARCHIVE_ENTRY_H

#include "core/base/context.h"
#include "core/base/list.h"

// Limits on untrusted input. The largest real archive is 1.9 GB, with under 100 entries.
enum { MOST_ENTRIES = 200000, LONGEST_ENTRY_NAME = 4096 };

typedef struct {
    const char *path; // UTF-8, with `/`
    const char *link; // the target of a symbolic or hard link
    bool is_file, is_hard_link;
    uint64_t size;
} Entry;
typedef LIST_OF(Entry) EntryList;

// From bytes in UTF-8 or a code page.
const char *entry_name(Context *ctx, const char *bytes);
// Refuses the archive if its entry number `count` leads out of it, or is past a limit.
MUST_CHECK bool entry_check(Context *ctx, const char *archive, const Entry *entry, size_t count);

typedef enum { LIMIT_ENTRIES, LIMIT_FILES, LIMIT_MEMBERS, LIMIT_NAME_LENGTH, LIMIT_UNPACKED_SIZE } Limit;

bool fail_too_large(Context *ctx, const char *archive, Limit limit, uint64_t most);
// `fault` is a whole sentence.
bool fail_unsafe(Context *ctx, const char *archive, const char *fault);
bool fail_corrupt(Context *ctx, const char *archive, const char *fault);

#endif
