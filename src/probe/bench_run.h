// bench's child, and what its figures come to.
#ifndef PROBE_BENCH_RUN_H
#define PROBE_BENCH_RUN_H

#include "probe/gpu_run.h"

// `request` is that of gpu_bench. Puts "gpu", "handle_ms" and "passes" in `record`.
Conclusion run_bench(const Subject *subject, int index, const json_t *request, json_t *record, Findings *findings);

#endif
