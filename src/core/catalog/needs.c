#include "core/catalog/needs.h"

#include "core/catalog/releases.h"

bool need_is_met(Context *ctx, const CudnnNeed *need, Version cudnn, Version variant) {
    if (version_conflicts(need->major, cudnn) || version_compare(cudnn, need->floor) < 0) {
        return false;
    }
    if (release_fit(ctx, cudnn, variant, need->cuda) == FIT_NO) {
        return false;
    }
    if (need->lacks_zlib && release_needs_zlibwapi(ctx, cudnn)) {
        return false;
    }

    EACH (const Version, capability, need->capabilities) {
        if (!release_runs_on_gpu(ctx, cudnn, variant, *capability)) {
            return false;
        }
    }
    return true;
}

// From worst to best.
typedef enum { MERIT_OLDER_THAN_TESTED, MERIT_DROPS_OLD_GPUS, MERIT_GOOD, MERIT_TESTED } Merit;

static Merit merit(Context *ctx, const CudnnNeed *need, Version cudnn) {
    if (need->tested.count > 1 && version_agrees(cudnn, need->tested)) {
        return MERIT_TESTED;
    }
    if (version_compare(cudnn, need->tested) < 0) {
        return MERIT_OLDER_THAN_TESTED;
    }
    if (need->wants_newest || need->capabilities.count) {
        return MERIT_GOOD;
    }

    // With the GPU unknown, the releases that run on the most GPUs come first.
    Version oldest_gpu = release_oldest_gpu(ctx, cudnn, need->cuda);
    if (version_compare(oldest_gpu, (Version){1, {5}}) > 0) {
        return MERIT_DROPS_OLD_GPUS;
    }
    return MERIT_GOOD;
}

int need_compare(Context *ctx, const CudnnNeed *need, Version a, Version b) {
    int order = (int)merit(ctx, need, a) - (int)merit(ctx, need, b);
    if (order) {
        return order;
    }
    return version_compare(a, b);
}
