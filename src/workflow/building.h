// The cuDNN that flags and verify --link build against.
#ifndef WORKFLOW_BUILDING_H
#define WORKFLOW_BUILDING_H

#include "operation/operation.h"
#include "project/build_settings.h"

// The copy that `front` is in if it has headers; else that of --toolkit, the active one, or one on this computer.
MUST_CHECK bool find_build_settings(Operation *op, const char *front, BuildSettings *settings);

#endif
