// Getting hold of the files that a lock names.
#ifndef PROJECT_LOCKED_FILES_H
#define PROJECT_LOCKED_FILES_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "releases/download/network.h"
#include "releases/download/offer.h"

typedef struct {
    Operation *op;
    const Home *home;
    Network *network;
    StringList folders; // where archives may be at hand
} FileSources;

// Gets one of the alternatives: one that is at hand with the locked hash, else the first that can be downloaded.
// Its `path` is then set, except for a download in a dry run.
MUST_CHECK Fetch get_locked_file(const FileSources *sources, OfferList alternatives, const Offer **file);

#endif
