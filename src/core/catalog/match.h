// The pairs of CUDA and cuDNN that meet a set of bounds, or why there is none.
#ifndef CORE_CATALOG_MATCH_H
#define CORE_CATALOG_MATCH_H

#include "core/catalog/bounds.h"

typedef struct {
    Pair pair;
    const char *cuda, *cudnn; // what to install; no cuDNN when the frameworks need none
    const char *min_driver;
    Fit fit;
    List reasons, doubts;
    int distance, drawbacks;
} Match;

// Best first: for each CUDA, the best of each cuDNN major.
List match_find(Context *ctx, List bounds, System system);

typedef struct {
    List bounds;   // the fewest that no pair meets together
    List reasons;  // what each allows by itself
    List ways_out; // the smallest change first
} Collision;

Collision match_collision(Context *ctx, List bounds, System system);

#endif
