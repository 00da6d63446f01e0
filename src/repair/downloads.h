// Downloading what repairs need and this computer lacks.
#ifndef REPAIR_DOWNLOADS_H
#define REPAIR_DOWNLOADS_H

#include "releases/sources.h"
#include "repair/repairs.h"

typedef enum {
    SUPPLY_DONE,
    SUPPLY_FAILED, // the operation has the error
    // A source's failures, which the other may make up for. They are in `setback`, and the operation has no error yet.
    SUPPLY_NOT_OFFERED,
    SUPPLY_NOT_DELIVERED,
} Supply;

typedef struct {
    Operation *op;
    const Home *home;
    Network *network;
    Suppliers suppliers;
    Repairs *repairs;

    OfferList cudnn_offers; // for the cuDNN repairs that have no files, in their order
    CudaOrderList cuda_orders;
    Error setback;
} Downloads;

// Drops the repairs that have no offer. What only the user can get becomes an obstacle.
MUST_CHECK Supply downloads_find_cudnn(Downloads *downloads);
MUST_CHECK Supply downloads_find_cuda(Downloads *downloads);
OfferList downloads_offers(const Downloads *downloads);
// Gives the repairs their releases.
MUST_CHECK Supply downloads_fetch(Downloads *downloads);

#endif
