// Taking one version, or everything that cudnnctl has put there, out of one place.
#ifndef PLACES_UNUSE_H
#define PLACES_UNUSE_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "places/plan/withdrawal.h"

typedef struct {
    Operation *op;
    const char *wanted; // VERSION as typed, or NULL
    Version version;
    const Target *target;  // NULL for a search path or the pin
    PlaceKind search_path; // PLACE_UNKNOWN for the others
    Withdrawal withdrawal;
} Unuse;

// For `--toolkit auto`: the one among `toolkits` that has something of cudnnctl's. Fails if several do.
const Target *choose_used_toolkit(Unuse *unuse, Machine *machine, TargetList toolkits);
MUST_CHECK bool plan_unuse_of_target(Unuse *unuse, Machine *machine);
MUST_CHECK bool plan_unuse_of_search_path(Unuse *unuse);
// Applies the plan, here or in an elevated step, and reports what it cannot put right.
MUST_CHECK bool carry_out_unuse(Unuse *unuse, const Home *home);

#endif
