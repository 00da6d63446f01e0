// The state of one `lock`, which its files share.
#ifndef PROJECT_LOCK_CONTENTS_H
#define PROJECT_LOCK_CONTENTS_H

#include "journal/records/home.h"
#include "project/active_versions.h"
#include "project/lock.h"
#include "releases/download/network.h"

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
