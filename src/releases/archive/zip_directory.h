// A zip's central directory, read so that its entries can be unpacked side by side. The fields are APPNOTE.TXT's.
#ifndef RELEASES_ARCHIVE_ZIP_DIRECTORY_H
#define RELEASES_ARCHIVE_ZIP_DIRECTORY_H

#include "core/base/bytes.h"
#include "core/base/list.h"
#include "releases/archive/entry.h"

typedef struct {
    Entry entry;
    bool deflated;
    uint32_t crc;
    uint64_t header, start, packed_size; // its local header, and its data
} ZipEntry;
typedef LIST_OF(ZipEntry) ZipEntryList;

typedef enum {
    ZIP_PLAIN,
    ZIP_UNUSUAL, // damaged, encrypted, split or packed another way: libarchive reads it, or says what is wrong
    ZIP_OVERLAPPING,
} ZipKind;

// `entries` gets them in the file's order, and at most one more than MOST_ENTRIES.
ZipKind zip_read_directory(Context *ctx, Bytes file, ZipEntryList *entries);

#endif
