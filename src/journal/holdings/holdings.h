// What places hold now, read from the places. The journal only says where to look.
#ifndef JOURNAL_HOLDINGS_HOLDINGS_H
#define JOURNAL_HOLDINGS_HOLDINGS_H

#include "core/base/version.h"
#include "journal/holdings/recall.h"

typedef enum {
    HOLDING_WHOLE,
    HOLDING_CHANGED,  // its main library is as placed, and another file is not
    HOLDING_REPLACED, // its main library is not, and other files are left over
    HOLDING_INACTIVE, // it is in an environment whose Python does not load it
    HOLDING_UNCACHED, // ld.so.conf.d names it, and ldconfig has not run since
    HOLDING_HIDDEN,   // another version of its set comes before it on the same search path
    HOLDING_DANGLING, // a search path names a folder that is gone
} HoldingState;

// One cuDNN or CUDA in one place.
typedef struct {
    Destination place;
    const char *set;     // "cudnn9" or "cuda12"
    const char *release; // its id in the store, or "cuda@X.Y" for a toolkit; NULL when unknown
    Version version;
    const char *front;   // the path of its main library; NULL on a search path
    StringList settings; // on a search path: the files or registry values that name it
    HoldingState state;
    const Change *change; // the last that put it there; NULL when the journal does not tell
} Holding;
typedef LIST_OF(Holding) HoldingList;

bool holding_is_in_effect(const Holding *holding);
// Whether the place loads the stored release in `folder`, or its own copy of it.
bool holding_uses_folder(const Holding *holding, const char *folder);

// The places in a folder that have something of cudnnctl's, or may have. `site` is its Python's, or NULL.
DestinationList destinations_in(Context *ctx, const char *folder, const char *site);
// Those that `changes` have written to.
DestinationList recorded_destinations(Context *ctx, ChangeList changes);
HoldingList receipt_holdings(Context *ctx, const Receipt *receipt);

#endif
