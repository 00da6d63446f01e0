// The part that install and use share.
#ifndef WORKFLOW_PLACING_H
#define WORKFLOW_PLACING_H

#include "journal/home.h"
#include "operation/operation.h"
#include "store/release.h"
#include "survey/survey.h"

// Stores the release if it is staged, places it if there is a survey, and verifies the outcome.
// `storing_command` is the install that would store it; `use` has none.
MUST_CHECK bool store_and_place(Operation *op, const Home *home, const Release *release, const Survey *survey,
                                const char *storing_command);

#endif
