// Taking what cudnnctl has put in a place out again, whatever the journal remembers.
#ifndef PLACES_PLAN_WITHDRAWAL_H
#define PLACES_PLAN_WITHDRAWAL_H

#include "journal/holdings/holdings.h"
#include "places/plan/plan.h"

typedef struct {
    Plan plan;
    const char *set;    // only this one, such as "cudnn9"; NULL for everything
    ChangeList changes; // the journals' outlines

    // What the plan cannot put right, as paths.
    StringList left_alone;     // placed, and since changed by someone else
    StringList no_backup;      // what was there before cannot be found
    StringList superseded;     // what was there before has since been upgraded or uninstalled
    StringList untidy_folders; // where a killed change may have left the files that it had prepared
} Withdrawal;

// From an environment, a program's folder or a toolkit.
MUST_CHECK bool withdraw_files(Withdrawal *withdrawal, Receipt *receipt);
// From PLACE_USER or PLACE_MACHINE.
MUST_CHECK bool withdraw_from_search_path(Withdrawal *withdrawal, PlaceKind kind);

#endif
