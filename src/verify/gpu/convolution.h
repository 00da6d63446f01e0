// One pass of one convolution through cuDNN's classic calls, which 7, 8 and 9 share.
#ifndef VERIFY_GPU_CONVOLUTION_H
#define VERIFY_GPU_CONVOLUTION_H

#include "verify/gpu/tensor.h"

// cuDNN 7 may list each algorithm twice, with and without tensor cores.
enum { MOST_RECORDS = 16 };

typedef struct {
    Device *device;
    const Problem *problem;
    Pass pass;
    Tensor *tensors[TENSOR_COUNT];
    cudnnConvolutionDescriptor_t descriptor;
    int algorithm;
    CUdeviceptr workspace;
    size_t workspace_size;
} Convolution;

// The best first.
typedef struct {
    AlgorithmRecord records[MOST_RECORDS];
    int count;
} Ranking;

// A status other than 0 means that the algorithm does not suit this problem, or its workspace this GPU.
typedef struct {
    const char *function;
    int status;
} Attempt;

Convolution convolution_new(Device *device, const Problem *problem, Pass pass, Tensor *input, Tensor *filter,
                            Tensor *output);
Tensor *convolution_result(const Convolution *convolution);
Ranking convolution_heuristic(const Convolution *convolution);
// Has cuDNN time its algorithms, as frameworks do for autotuning.
Ranking convolution_autotune(const Convolution *convolution);
// Chooses the algorithm, and starts it once.
Attempt convolution_try(Convolution *convolution, int algorithm);
// Does that with the first of the ranking that works.
void convolution_try_best(Convolution *convolution, const Ranking *ranking);
// Starts the chosen algorithm again, and does not wait.
void convolution_start(const Convolution *convolution);
void convolution_free_workspace(Convolution *convolution);
// Fetches the result and compares it with the CPU's.
double convolution_error(const Convolution *convolution);
double convolution_tolerance(const Convolution *convolution);
// Runs the heuristic's choice, and stops the child unless the result is right.
void convolution_check(Convolution *convolution, const char *name);

#endif
