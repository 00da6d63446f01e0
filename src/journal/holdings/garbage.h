// What a home holds that nothing needs.
#ifndef JOURNAL_HOLDINGS_GARBAGE_H
#define JOURNAL_HOLDINGS_GARBAGE_H

#include "journal/holdings/holdings.h"
#include "journal/records/home.h"

typedef enum {
    GARBAGE_CACHE,
    GARBAGE_BACKUPS, // of one change, which can then not be undone
    GARBAGE_RECORD,  // a change with its backups
    GARBAGE_RELEASE,
    GARBAGE_OTHER, // accepted licences, and what else a home has once it has no release
} GarbageKind;

typedef struct {
    GarbageKind kind;
    const char *path;
    const Change *change; // for GARBAGE_BACKUPS and GARBAGE_RECORD
    bool has_users_files; // it has the only copy of a file that cudnnctl did not put there
    const Home *home;
} Garbage;
typedef LIST_OF(Garbage) GarbageList;

typedef struct {
    const Home *home;
    ChangeList changes; // of both journals
    ReceiptList receipts;
    HoldingList holdings; // of every known place
    StringList pinned;    // the folders of the stored releases that projects pin
    bool everything;      // also what only `undo`, `run --with` or a place that cannot be found would want
} GarbageSearch;

// In the order to delete it.
GarbageList find_garbage(Context *ctx, const GarbageSearch *search);

#endif
