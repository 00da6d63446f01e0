// One child on one GPU, and why it stopped.
#ifndef VERIFY_CHILDREN_GPU_RUN_H
#define VERIFY_CHILDREN_GPU_RUN_H

#include "verify/children/load_check.h"

typedef struct {
    Conclusion conclusion; // passed, with no message, when the child did all its work
    ChildReport child;
    int count;         // of GPUs; 0 when the child did not get that far
    json_t *gpu;       // "index", "name", "capability" and memory; NULL when it was not reached
    const char *label; // "GPU 0 (GeForce RTX 3060)"
} GpuRun;

// `work` are instructions for src/verify/children/child_script.c. Adds findings for a failure.
// It is skipped when there are GPUs, but not that one.
GpuRun run_on_gpu(const Subject *subject, int index, List work, int usual_time_limit, Findings *findings);
// Fails when a child has counted GPUs, and `index` is not among them.
MUST_CHECK bool check_gpu_exists(Context *ctx, int index, int count);
// The last statement `key` as JSON, or NULL.
json_t *run_said(Context *ctx, const GpuRun *run, const char *key);
// How a result with "error" and "tolerance" is wrong, as the end of a sentence.
const char *wrong_text(Context *ctx, const json_t *check);

#endif
