// use --user and --machine.
#ifndef WORKFLOW_PLACING_ON_PATH_H
#define WORKFLOW_PLACING_ON_PATH_H

#include "journal/home.h"
#include "operation/operation.h"
#include "store/release.h"

MUST_CHECK bool place_on_search_path(Operation *op, const Home *home, const Release *release,
                                     const char *storing_command);

#endif
