// A receipt for a place that has none to read: release 0.1.0 wrote none, and a user may damage one.
#ifndef JOURNAL_HOLDINGS_RECALL_H
#define JOURNAL_HOLDINGS_RECALL_H

#include "journal/holdings/receipt.h"

typedef enum {
    RECALL_SAME_FOLDER,
    RECALL_IF_MOVED,  // also from a folder that is gone, if this one has all of its placed files
    RECALL_IF_COPIED, // also from one that is still there
} Recall;

// The place's own receipt, or else what `changes` tell of it as far as its files bear that out. Never NULL.
Receipt *receipt_or_recall(Context *ctx, const Destination *place, ChangeList changes, Recall recall);

#endif
