// The cuDNN that flags and verify --link build against.
#ifndef PROJECT_BUILD_SEARCH_H
#define PROJECT_BUILD_SEARCH_H

#include "api/operation.h"
#include "project/build_settings.h"

// The copy of the main library `loaded`, if that is given and has headers; else that of --toolkit, the active one, or
// one on this computer.
MUST_CHECK bool find_build_settings(Operation *op, const char *loaded, BuildSettings *settings);
// Adds the unpacked ONNX Runtime release in `folder`; fails when it is none.
MUST_CHECK bool add_onnxruntime(Context *ctx, const char *folder, BuildSettings *settings);

#endif
