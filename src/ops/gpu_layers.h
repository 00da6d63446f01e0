// The layers of verify that need a GPU.
#ifndef OPS_GPU_LAYERS_H
#define OPS_GPU_LAYERS_H

#include "ops/layers.h"

// `loaded` is whether the subject passed the load layer.
void check_on_gpus(Checks *checks, const Subject *subject, bool loaded);
void check_frameworks(Checks *checks);

#endif
