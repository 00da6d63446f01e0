// The pairs of CUDA and cuDNN that meet a set of bounds, or why there is none.
#ifndef CORE_CATALOG_MATCH_H
#define CORE_CATALOG_MATCH_H

#include "core/catalog/bounds.h"

typedef struct {
    Pair pair;
    const char *cuda, *cudnn; // what to install; no cuDNN when the frameworks need none
    const char *min_driver;
    Fit fit;
    StringList reasons, doubts;
    int distance, drawbacks;
} Match;
typedef LIST_OF(Match) MatchList;

// Best first: for each CUDA, the best of each cuDNN major.
MatchList match_find(Context *ctx, BoundList bounds, System system);

typedef struct {
    BoundList bounds;    // the fewest that no pair meets together
    StringList reasons;  // what each allows by itself
    StringList ways_out; // the smallest change first
} Collision;

Collision match_collision(Context *ctx, BoundList bounds, System system);

#endif
