// Deciding whether a past change can safely be undone, and which of its paths have to be left alone.
#ifndef PLACES_UNDO_H
#define PLACES_UNDO_H

#include "api/operation.h"
#include "journal/records/home.h"

typedef struct {
    Change *change;
    StepList steps;    // those of its steps that will be taken back
    StringList spared; // the paths of the others
} UndoPlan;

// For the change with that id, or with NULL the last one. `home` is from open_home_of_change.
MUST_CHECK bool plan_undo(Operation *op, const Home *home, const char *id, UndoPlan *plan);
// Asks, and undoes it here or in an elevated step.
MUST_CHECK bool carry_out_undo(Operation *op, const Home *home, const UndoPlan *plan);

#endif
