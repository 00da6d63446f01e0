// Times from the GPU's own events, in milliseconds.
#ifndef VERIFY_GPU_TIMING_H
#define VERIFY_GPU_TIMING_H

#include "verify/gpu/convolution.h"

typedef struct {
    Device *device;
    int repeat;
    CUevent *events; // one more than `repeat`
    float *samples;
} Stopwatch;

typedef struct {
    double median, lower_quartile, upper_quartile, least, most;
} Timing;

Stopwatch stopwatch_new(Device *device, int repeat);
// The GPU is idle at the start, so the time includes what the CPU does in between, such as loading kernels.
void stopwatch_start(const Stopwatch *watch);
double stopwatch_stop(const Stopwatch *watch);
// Warms the chosen algorithm up, then times `repeat` runs of it.
Timing time_convolution(const Stopwatch *watch, const Convolution *convolution);

#endif
