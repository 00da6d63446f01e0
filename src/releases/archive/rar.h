// What libarchive does not tell about a RAR file. Above all, it never checks the CRC of an uncompressed entry.
#ifndef RELEASES_ARCHIVE_RAR_H
#define RELEASES_ARCHIVE_RAR_H

#include "releases/archive/source.h"

typedef struct {
    bool split, continues; // it is a volume; another follows
    bool encrypted, solid, truncated, corrupt;
    uint64_t unpacked_size;
    uint32_t crc; // of an entry that goes on in the next volume
} RarFacts;

typedef enum {
    RAR_HEADERS,
    RAR_HEADERS_AND_DATA, // checks the CRCs of uncompressed entries too
} RarDepth;

// Adds one volume to `facts`.
void rar_examine(Bytes volume, Format format, RarDepth depth, RarFacts *facts);

#endif
