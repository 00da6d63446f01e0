// Finding a recorded change, and getting the rights to act on it.
#ifndef OPS_PAST_CHANGES_H
#define OPS_PAST_CHANGES_H

#include "ops/changing.h"

// By its id, or with NULL the last one that can be undone. Fails when there is none.
Change *find_change(Operation *op, List changes, const char *id);
// Whether it is in the administrators' journal while this is not an elevated step.
bool needs_elevation(const Home *home, const Change *change);
// Runs `cudnnctl WORDS... ID` as an administrator, after asking.
MUST_CHECK bool delegate_change(Operation *op, const char *words, const Change *change);

#endif
