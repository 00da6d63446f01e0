// libarchive over our own file calls, with its failures put into users' words.
#ifndef RELEASES_ARCHIVE_READER_H
#define RELEASES_ARCHIVE_READER_H

#include "releases/archive/entry.h"
#include "releases/archive/source.h"

typedef struct Reader Reader;

// Closed with the context at the latest.
Reader *reader_open(Context *ctx, const Source *source);
void reader_close(Reader *reader);
// The entry has passed entry_check. At the end, its path is NULL.
MUST_CHECK bool reader_next(Reader *reader, Entry *entry);
// The next piece of the current entry; empty at its end.
MUST_CHECK bool reader_data(Reader *reader, Bytes *piece);
// Checks what libarchive leaves unread after the last entry.
MUST_CHECK bool reader_finish(Reader *reader);

#endif
