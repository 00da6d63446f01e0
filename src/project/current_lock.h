// The current project's lock.
#ifndef PROJECT_CURRENT_LOCK_H
#define PROJECT_CURRENT_LOCK_H

#include "api/operation.h"
#include "places/plan/plan.h"
#include "project/lock.h"

// The lock of the project that the current folder is in; fails when there is none.
const Lock *read_project_lock(Operation *op);
// The result's "path", "cudnn" and "cuda".
void put_lock(Operation *op, const Lock *lock, const char *path);
// A pin outranks the lock beside it, so one that disagrees is brought into line.
MUST_CHECK bool plan_pin_to_lock(Plan *plan, const Lock *lock);

#endif
