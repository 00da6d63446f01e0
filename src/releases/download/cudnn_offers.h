// The builds of cuDNN that can be had.
#ifndef RELEASES_DOWNLOAD_CUDNN_OFFERS_H
#define RELEASES_DOWNLOAD_CUDNN_OFFERS_H

#include "core/base/platform.h"
#include "core/base/version.h"
#include "releases/download/network.h"
#include "releases/download/offer.h"

typedef enum { FROM_NVIDIA, FROM_INDEX } Supplier;

// Those in data/archives.tsv. Wheels have no address until an index gives one.
OfferList known_cudnn_offers(const Network *network, Supplier supplier, Platform platform);
// Those that agree with `wanted`, which may be unknown, for that CUDA or any. NVIDIA's server is asked only about
// releases that are newer than the table, or that it lacks.
MUST_CHECK Fetch cudnn_offers(Network *network, Supplier supplier, Version wanted, Version cuda, Platform platform,
                              OfferList *offers);

#endif
