// use --user and --machine.
#ifndef PLACES_PLACE_ON_PATH_H
#define PLACES_PLACE_ON_PATH_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "releases/store/release.h"

MUST_CHECK bool place_on_search_path(Operation *op, const Home *home, const Release *release,
                                     const char *storing_command);

#endif
