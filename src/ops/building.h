// The cuDNN that flags and verify --link build against.
// That of --toolkit, else the active one, else a whole copy with headers on this computer.
#ifndef OPS_BUILDING_H
#define OPS_BUILDING_H

#include "ops/operation.h"
#include "project/build_settings.h"

MUST_CHECK bool find_build_settings(Operation *op, BuildSettings *settings);

#endif
