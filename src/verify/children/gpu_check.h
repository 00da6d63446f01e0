// verify's compute and train layers, on one GPU.
#ifndef VERIFY_CHILDREN_GPU_CHECK_H
#define VERIFY_CHILDREN_GPU_CHECK_H

#include "verify/children/gpu_run.h"

typedef struct {
    int index;
    const char *front; // of the cuDNN that was tried
    Conclusion compute, train;
    int count;   // of GPUs
    json_t *gpu; // with "checks" and "losses"; NULL when it was not reached
} GpuCheck;

GpuCheck check_gpu(const Subject *subject, int index, bool train, Findings *findings);

#endif
