// Which drivers and GPUs run which CUDA.
#ifndef CORE_CATALOG_DRIVERS_H
#define CORE_CATALOG_DRIVERS_H

#include "core/base/platform.h"
#include "core/base/version.h"

// The "CUDA Version" that nvidia-smi shows for that driver.
Version driver_cuda_ceiling(Context *ctx, Version driver);
// The highest compute capability that `cuda` builds for, and the first CUDA that builds for a GPU's generation.
Version cuda_newest_gpu(Context *ctx, Version cuda);
Version cuda_first_for_gpu(Context *ctx, Version capability);
// The oldest driver that runs programs built for `cuda`, or NULL.
const char *cuda_minimum_driver(Context *ctx, Version cuda, System system);

#endif
