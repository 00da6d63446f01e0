// The cuDNN that flags and verify --link build against.
#ifndef PROJECT_BUILD_SEARCH_H
#define PROJECT_BUILD_SEARCH_H

#include "api/operation.h"
#include "project/build_settings.h"

// The copy that `front` is in if it has headers; else that of --toolkit, the active one, or one on this computer.
MUST_CHECK bool find_build_settings(Operation *op, const char *front, BuildSettings *settings);

#endif
