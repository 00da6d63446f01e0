// The work that a child does on an open device. Results reach the parent as statements.
#ifndef VERIFY_GPU_WORK_H
#define VERIFY_GPU_WORK_H

#include "verify/gpu/device.h"
#include "verify/gpu/problem.h"

// Creates the handle, and checks a forward convolution in FP32 and in FP16.
void gpu_convolve(Device *device);
// Checks a matrix product with the cuBLAS of that name or path.
void gpu_multiply(Device *device, const char *cublas);
void gpu_train(Device *device);
void gpu_bench(Device *device, const BenchRequest *request);

#endif
