// Freeing the space that nothing needs, in the user's home and, for an administrator, in the machine's.
#ifndef PLACES_CLEAN_H
#define PLACES_CLEAN_H

#include "api/operation.h"
#include "journal/holdings/garbage.h"

typedef struct {
    bool everything; // as in GarbageSearch; the caller sets these two
    StringList pinned;
    HomeList homes;
    GarbageList garbage;
    ChangeList changes;
    HoldingList holdings; // what the garbage was judged by
} Cleaning;

MUST_CHECK bool open_homes(Operation *op, Cleaning *cleaning);
// Finds their garbage.
void plan_cleaning(Operation *op, Cleaning *cleaning);
// What it is, and what is lost with it.
const char *garbage_label(Context *ctx, const Garbage *garbage, uint64_t bytes);
// Shows `labels` and asks, unless it is only downloads; then deletes it all.
MUST_CHECK bool carry_out_cleaning(Operation *op, const Cleaning *cleaning, StringList labels);

#endif
