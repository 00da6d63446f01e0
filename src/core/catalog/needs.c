#include "core/catalog/needs.h"

#include "core/catalog/releases.h"

bool need_is_met(Context *ctx, const CudnnNeed *need, Version cudnn, Version variant) {
    bool met = !version_conflicts(need->major, cudnn) && version_compare(cudnn, need->floor) >= 0 &&
               release_fit(ctx, cudnn, variant, need->cuda) != FIT_NO &&
               !(need->lacks_zlib && release_needs_zlibwapi(ctx, cudnn));
    EACH (const Version, capability, need->capabilities) {
        met &= release_runs_on_gpu(ctx, cudnn, variant, *capability);
    }
    return met;
}

static int merit(Context *ctx, const CudnnNeed *need, Version cudnn) {
    if (need->tested.count > 1 && version_agrees(cudnn, need->tested)) {
        return 3;
    }
    if (version_compare(cudnn, need->tested) < 0) {
        return 0;
    }
    // With the GPU unknown, the releases that run on the most come first.
    return need->wants_newest || need->capabilities.count ||
                   version_compare(release_oldest_gpu(ctx, cudnn, need->cuda), (Version){1, {5}}) <= 0
               ? 2
               : 1;
}

int need_compare(Context *ctx, const CudnnNeed *need, Version a, Version b) {
    int order = merit(ctx, need, a) - merit(ctx, need, b);
    return order ? order : version_compare(a, b);
}
