// Getting hold of the files that a lock names.
#ifndef PROJECT_LOCKED_FILES_H
#define PROJECT_LOCKED_FILES_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "releases/download/network.h"
#include "releases/download/offer.h"

// Sets the file's `path` if it is in one of the folders or in the cache, with the locked hash.
bool find_locked_file(const Network *network, Offer *file, List folders);
// Gives it the address at which NVIDIA or an index has that name with that hash. The lock itself names no host.
MUST_CHECK Fetch locate_locked_file(Network *network, Offer *file);
// One of the alternatives: at hand if any is, else the first that can be downloaded.
const Offer *reach_locked_file(Operation *op, const Home *home, Network *network, List alternatives, List folders);

#endif
