// Timing one cuDNN's convolution algorithms in a child, and what the figures come to.
#ifndef VERIFY_BENCH_H
#define VERIFY_BENCH_H

#include "verify/children/gpu_run.h"
#include "verify/gpu/problem.h"
#include "verify/verify.h"

typedef LIST_OF(struct TimedPass) TimedPassList;

typedef struct {
    const Target *target;
    Checks checks; // verify's files and load layers
    Conclusion conclusion;
    bool started;        // those layers passed, so the GPU was tried
    int gpu_count;       // 0 when the child did not get that far
    const GpuFacts *gpu; // NULL when it was not reached
    double handle_ms;    // what cudnnCreate took; negative when it was not timed
    TimedPassList passes;
} BenchRun;

// `verification` says which cuDNN and which GPU. `findings` may hold those of earlier runs, which are not repeated.
BenchRun bench_target(Machine *machine, const Target *target, Verification verification, const BenchRequest *request,
                      Findings *findings);
// An item of "runs" in bench's result.
json_t *describe_bench_run(const BenchRun *run);

#endif
