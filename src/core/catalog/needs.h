// What a program needs of a cuDNN, and which of several suits it best.
#ifndef CORE_CATALOG_NEEDS_H
#define CORE_CATALOG_NEEDS_H

#include "core/base/list.h"
#include "core/base/version.h"

typedef struct {
    Version major, cuda;
    Version floor;            // the oldest that every user of it takes
    Version tested;           // what the framework was built with
    VersionList capabilities; // Version, of each GPU
    bool lacks_zlib;
    bool wants_newest; // even if an older one runs on more GPUs
} CudnnNeed;

bool need_is_met(Context *ctx, const CudnnNeed *need, Version cudnn, Version variant);
// Above 0 when `a` is the better of two that meet it.
int need_compare(Context *ctx, const CudnnNeed *need, Version a, Version b);

#endif
