// From offers to a release that is ready to enter the store.
#ifndef WORKFLOW_ACQUIRING_H
#define WORKFLOW_ACQUIRING_H

#include "download/cuda_offers.h"
#include "download/offer.h"
#include "journal/home.h"
#include "operation/operation.h"
#include "store/release.h"

// Each gives a stored or staged release.
const Release *acquire_cudnn(Operation *op, const Home *home, Network *network, const Offer *offer);
const Release *acquire_cuda(Operation *op, const Home *home, Network *network, const CudaOrder *order,
                            bool for_building);
// The components that `install cuda@X` brings.
CudaOrder whole_cuda_order(Context *ctx, Version wanted, Platform platform, bool for_building);

#endif
