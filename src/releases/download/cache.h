// Downloads, kept for the next time and for --offline.
#ifndef RELEASES_DOWNLOAD_CACHE_H
#define RELEASES_DOWNLOAD_CACHE_H

#include "releases/download/network.h"
#include "releases/download/offer.h"

// A manifest or an index's page. `is_sound` keeps a login page from passing for one.
MUST_CHECK Fetch fetch_page(Network *network, const char *url, bool (*is_sound)(Context *ctx, const char *text),
                            const Page **page);
// The offer's file, with its hash checked if it has one.
MUST_CHECK Fetch fetch_offer(const Network *network, const Offer *offer, const char **path);
// Where it is if it is complete, unchecked; else NULL.
const char *cached_file(const Network *network, const Offer *offer);

#endif
