// The three placements, and what they share.
#ifndef PLAN_PLACEMENTS_H
#define PLAN_PLACEMENTS_H

#include "plan/plan.h"

MUST_CHECK bool plan_toolkit(Plan *plan, const Survey *survey, const Release *release);
MUST_CHECK bool plan_program(Plan *plan, const Survey *survey, const Release *release);
MUST_CHECK bool plan_python(Plan *plan, const Survey *survey, const Release *release);
// Fails when a framework has its own copy of that major.
MUST_CHECK bool check_not_bundled(const Survey *survey, const Release *release);

// Makes the release's files of one role the only ones in `folder`. Libraries of another major stay.
MUST_CHECK bool plan_exclusive(Plan *plan, const Release *release, Role role, const char *folder, bool in_own_folder);
// Only the second half of that: takes out what would otherwise be mixed with the release.
MUST_CHECK bool plan_clearing(Plan *plan, const Release *release, Role role, const char *folder);
// Records where the release went.
void plan_mark_placed(Plan *plan, const char *kind, const Target *target, const Release *release,
                      const char *library_folder);

#endif
