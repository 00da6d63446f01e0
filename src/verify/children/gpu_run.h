// One child on one GPU, and why it stopped.
#ifndef VERIFY_CHILDREN_GPU_RUN_H
#define VERIFY_CHILDREN_GPU_RUN_H

#include "verify/children/load_check.h"

typedef struct {
    int index;
    const char *name, *capability;
    uint64_t memory_free, memory_total; // both 0 when the driver did not say
} GpuFacts;

typedef struct {
    Conclusion conclusion; // passed, with no message, when the child did all its work
    ChildReport child;
    int count;           // of GPUs; 0 when the child did not get that far
    const GpuFacts *gpu; // NULL when it was not reached
    const char *label;   // "GPU 0 (GeForce RTX 3060)"
} GpuRun;

// How far a result is from the CPU's, as a share of its largest value.
typedef struct {
    double error; // infinite when an element is unwritten, or no number
    double tolerance;
} Accuracy;

// `work` are instructions for child_follow. Adds findings for a failure.
// It is skipped when there are GPUs, but not that one.
GpuRun run_on_gpu(const Subject *subject, int index, StringList work, int usual_time_limit, Findings *findings);
// Fails when a child has counted GPUs, and `index` is not among them.
MUST_CHECK bool check_gpu_exists(Context *ctx, int index, int count);
// The last statement `key` as JSON, or NULL.
json_t *run_said(Context *ctx, const GpuRun *run, const char *key);
json_t *describe_gpu(const GpuFacts *gpu);

// From a child's statement with "error" and "tolerance".
Accuracy read_accuracy(const json_t *statement);
void put_accuracy(json_t *record, Accuracy accuracy);
// A share as a number of percent, for a finding.
const char *percent_text(Context *ctx, double share);
// `what` names the computation.
const Finding *report_wrong_result(Findings *findings, const GpuRun *run, const char *what, Accuracy accuracy);

#endif
