// What the operations that download share: where from, the licence, and the way into the store.
#ifndef WORKFLOW_DOWNLOADING_H
#define WORKFLOW_DOWNLOADING_H

#include "catalog/needs.h"
#include "download/cuda_offers.h"
#include "download/offer.h"
#include "journal/home.h"
#include "operation/operation.h"
#include "store/store.h"
#include "survey/target.h"

Network *operation_network(Operation *op, const Home *home, const Target *target);
// Suppliers in the order to try them: --source alone, or else `usual` first. Fails for a wrong --source.
typedef struct {
    Supplier order[2];
    size_t count;
} Suppliers;
MUST_CHECK bool read_suppliers(Operation *op, const Network *network, Supplier usual, Suppliers *suppliers);

// The best offer that meets the need, or NULL. Offline, only what is cached or stored counts.
const Offer *best_offer(const Network *network, List offers, const CudnnNeed *need, List stored);
// Adds it to the result's "downloads".
void put_download(Operation *op, const Network *network, const Offer *offer);
// Asks for the licence if it has not been accepted, unless every file is at hand.
MUST_CHECK bool accept_licence(Operation *op, const Home *home, Network *network, List offers);
// The offer's file on disk: at hand, from the cache, or downloaded.
const char *obtain(Operation *op, const Home *home, Network *network, const Offer *offer);
// For an offer that needs a login: the user's own download of it, or a failure that says where to get it.
const char *find_own_download(Operation *op, const Offer *offer);

#endif
