// Storing a release and putting it in a place: the part that install and use share.
#ifndef PLACES_PLACE_H
#define PLACES_PLACE_H

#include "api/operation.h"
#include "diagnosis/survey/survey.h"
#include "journal/records/home.h"
#include "releases/store/release.h"

// Stores the release if it is staged, places it if there is a survey, and verifies the outcome.
// `storing_command` is the install that would store it; `use` has none.
MUST_CHECK bool store_and_place(Operation *op, const Home *home, const Release *release, const Survey *survey,
                                const char *storing_command);

#endif
