// Finding a recorded change, and getting the rights to act on it.
#ifndef PLACES_PAST_CHANGES_H
#define PLACES_PAST_CHANGES_H

#include "places/apply.h"

// Opens the operation's home. If the change is the machine's and this process has the rights to act on it, opens that
// home too and returns it instead. `found` is the change as it was before that, or NULL: read it again before acting.
const Home *open_home_of_change(Operation *op, const char *id, const Change **found);
// By its id, or with NULL the last one that can be undone. It has its steps. Fails when there is none.
Change *find_change(Operation *op, ChangeList changes, const char *id);
// Whether it is in the administrators' journal while this is not an elevated step.
bool needs_elevation(const Home *home, const Change *change);
// Runs `cudnnctl WORDS... ID` as an administrator, after asking.
MUST_CHECK bool delegate_change(Operation *op, const char *words, const Change *change);
// Deletes a change's backups, after asking.
MUST_CHECK bool forget_change(Operation *op, const char *id);
// Settles the machine's interrupted changes, through an elevated step if need be. `home` is open already.
MUST_CHECK bool recover_machine_home(Operation *op, const Home *home);

#endif
