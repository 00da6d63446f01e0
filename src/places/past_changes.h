// Finding a recorded change, and getting the rights to act on it.
#ifndef PLACES_PAST_CHANGES_H
#define PLACES_PAST_CHANGES_H

#include "places/apply.h"

// Whether it is the machine's, and this process has the rights to act on it by itself.
bool can_act_as_administrator(Context *ctx, const Home *home, const Change *change);
// By its id, or with NULL the last one that can be undone. It has its steps. Fails when there is none.
Change *find_change(Operation *op, List changes, const char *id);
// Whether it is in the administrators' journal while this is not an elevated step.
bool needs_elevation(const Home *home, const Change *change);
// Runs `cudnnctl WORDS... ID` as an administrator, after asking.
MUST_CHECK bool delegate_change(Operation *op, const char *words, const Change *change);

#endif
