// From offers to a release that is ready to enter the store.
#ifndef RELEASES_ACQUIRE_H
#define RELEASES_ACQUIRE_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "releases/download/cuda_offers.h"
#include "releases/download/offer.h"
#include "releases/store/release.h"

// Each gives a stored or staged release.
MUST_CHECK Fetch acquire_cudnn(Operation *op, const Home *home, Network *network, const Offer *offer,
                               const Release **release);
MUST_CHECK Fetch acquire_cuda(Operation *op, const Home *home, Network *network, const CudaOrder *order,
                              bool for_building, const Release **release);
// The components that `install cuda@X` brings.
CudaOrder whole_cuda_order(Context *ctx, Version wanted, Platform platform, bool for_building);

#endif
