// Which build of cuDNN or CUDA something is, whether it is stored, on offer, in an archive or loose on the disk.
#ifndef CORE_CATALOG_BUILD_ID_H
#define CORE_CATALOG_BUILD_ID_H

#include "core/base/list.h"
#include "core/base/platform.h"
#include "core/base/version.h"

typedef struct {
    bool is_cuda;  // CUDA's libraries, with no cuDNN
    Version cudnn; // unknown for CUDA
    Version cuda;  // for cuDNN, the CUDA that it was built for, which may be unknown
    Platform platform;
} BuildId;
typedef LIST_OF(BuildId) BuildIdList;

// The version of the product itself.
Version build_version(BuildId build);
// "cudnn" or "cuda"
const char *build_product(BuildId build);
// "cuDNN 9.5.0.50 for CUDA 12"
const char *build_label(Context *ctx, BuildId build);

#endif
