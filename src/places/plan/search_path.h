// Putting folders on the search path that new terminals get.
#ifndef PLACES_PLAN_SEARCH_PATH_H
#define PLACES_PLAN_SEARCH_PATH_H

#include "places/plan/plan.h"

typedef struct {
    StringList in_front;
    StringList dropped;   // folders whose entries go
    StringList only_once; // folders that keep only their first entry
} PathEdit;

// Refuses a folder that the reader of a search path would cut in two, and so pass over in silence.
MUST_CHECK bool check_no_separator(Context *ctx, StringList folders, const char *separators);
// Edits the stored PATH of MACHINE_VARIABLES or USER_VARIABLES. Other entries stay as they are written.
MUST_CHECK bool plan_path_edit(Plan *plan, Machine *machine, const char *key, PathEdit edit);
// The stored PATH, or on Linux the shells' profiles or ld.so.conf.d. `store` holds the releases that it replaces.
MUST_CHECK bool plan_search_path(Plan *plan, Machine *machine, const Release *release, const char *store,
                                 PlaceKind kind);

#endif
