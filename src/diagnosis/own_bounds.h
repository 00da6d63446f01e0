// The bounds that this computer sets, for what the user of `match` left out.
#ifndef DIAGNOSIS_OWN_BOUNDS_H
#define DIAGNOSIS_OWN_BOUNDS_H

#include "core/catalog/bounds.h"
#include "diagnosis/machine/machine.h"

void add_bound(Context *ctx, BoundList *bounds, Bound value);
// Only of the kinds that `given` says nothing about.
BoundList own_bounds(Machine *machine, BoundList given);

#endif
