// Which build of cuDNN `install VERSION` downloads.
#ifndef RELEASES_CHOOSE_DOWNLOAD_H
#define RELEASES_CHOOSE_DOWNLOAD_H

#include "releases/sources.h"

// The BuildIds in the built-in table that the versions could mean here. It asks no server.
BuildIdList known_builds(const Network *network, Version cudnn, Version cuda);
// The best offer for this computer, with notes on what was guessed; NULL when none meets the need.
const Offer *choose_download(Operation *op, Machine *machine, const Network *network, OfferList offers, CudnnNeed need,
                             ReleaseList stored);
bool fail_no_download(const Network *network, const char *wanted, Version cuda, Platform platform);

#endif
