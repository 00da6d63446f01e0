// The state of one `lock`, which its files share.
#ifndef OPS_LOCKING_H
#define OPS_LOCKING_H

#include "download/network.h"
#include "journal/home.h"
#include "project/lock.h"
#include "workflow/selection.h"

typedef struct {
    Operation *op;
    const Home *home;
    Network *network;
    Lock *lock;
    const Lock *earlier;
    List folders; // where archives may be at hand
} Locking;

enum { LOCKED_PLATFORMS = 2 };
extern const Platform locked_platforms[LOCKED_PLATFORMS];

// Fills in the lock's versions, its files for both systems, and what is seen here.
MUST_CHECK bool lock_gather(Locking *locking, const Selection *selection);

#endif
