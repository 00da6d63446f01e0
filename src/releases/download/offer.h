// A file that can be had from NVIDIA or from a package index.
#ifndef RELEASES_DOWNLOAD_OFFER_H
#define RELEASES_DOWNLOAD_OFFER_H

#include "core/base/list.h"
#include "core/base/platform.h"
#include "core/base/version.h"

typedef struct {
    const char *component; // "cudnn", or a CUDA archive's name in NVIDIA's manifests
    const char *name;
    const char *url;    // NULL when it needs a login
    const char *sha256; // NULL when an index gives none
    uint64_t size;      // 0 when unknown
    Version version, cuda;
    Platform platform;
    const char *path; // where it is at hand, already checked; else NULL
} Offer;

// Keeps a copy of `offer`, unless its name or hash could not be what they claim.
void offer_add(Context *ctx, List *offers, Offer offer);
bool offer_is_wheel(const Offer *offer);
bool is_sha256(const char *text);

#endif
