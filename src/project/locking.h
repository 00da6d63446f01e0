// Working out a project's lock: which versions, and which archives give them on each system.
#ifndef PROJECT_LOCKING_H
#define PROJECT_LOCKING_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "places/plan/plan.h"
#include "project/lock.h"
#include "releases/download/network.h"

typedef struct {
    const Lock *lock;
    const char *path;
    bool replaces_damaged; // the lock that is there cannot be read
} NewLock;

// Follows --with, --for and --vendor. With --vendor, `plan` gets the steps that copy the archives into the project.
MUST_CHECK bool make_lock(Operation *op, const Home *home, Network *network, Plan *plan, NewLock *made);
// The steps that write it, and that bring a pin into line.
MUST_CHECK bool plan_lock(Plan *plan, const NewLock *made);

#endif
