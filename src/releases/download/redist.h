// NVIDIA's redistrib manifests. `product` is "cudnn" or "cuda".
#ifndef RELEASES_DOWNLOAD_REDIST_H
#define RELEASES_DOWNLOAD_REDIST_H

#include "core/base/platform.h"
#include "releases/download/network.h"
#include "releases/download/offer.h"

// What one manifest offers for the platform, of every component.
OfferList redist_parse(Context *ctx, const char *text, const char *base, Platform platform);
// The labels of the manifests that the server lists, such as "9.5.1"; quietly none when it lists nothing.
StringList redist_labels(Network *network, const char *product);
MUST_CHECK Fetch redist_offers(Network *network, const char *product, const char *label, Platform platform,
                               OfferList *offers);
// Where NVIDIA calls it "linux-aarch64", that is the Jetson build.
const char *redist_platform(Context *ctx, Platform platform);

#endif
