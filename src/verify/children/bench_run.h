// bench's child, and what its figures come to.
#ifndef VERIFY_CHILDREN_BENCH_RUN_H
#define VERIFY_CHILDREN_BENCH_RUN_H

#include "verify/children/gpu_run.h"

typedef struct {
    Conclusion conclusion;
    int gpu_count; // 0 when the child did not get that far
} BenchRun;

// `request` is that of gpu_bench. Puts "gpu", "handle_ms" and "passes" in `record`.
BenchRun run_bench(const Subject *subject, int index, const json_t *request, json_t *record, Findings *findings);

#endif
