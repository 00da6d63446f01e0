// Getting hold of the files that a lock names.
#ifndef WORKFLOW_LOCKED_FILES_H
#define WORKFLOW_LOCKED_FILES_H

#include "download/network.h"
#include "download/offer.h"
#include "journal/home.h"
#include "operation/operation.h"

// Sets the file's `path` if it is in one of the folders or in the cache, with the locked hash.
bool find_locked_file(const Network *network, Offer *file, List folders);
// Gives it the address at which NVIDIA or an index has that name with that hash. The lock itself names no host.
MUST_CHECK bool locate_locked_file(Network *network, Offer *file);
// One of the alternatives: at hand if any is, else the first that can be downloaded.
const Offer *reach_locked_file(Operation *op, const Home *home, Network *network, List alternatives, List folders);

#endif
