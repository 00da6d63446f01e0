// The layers of verify that need a GPU.
#ifndef VERIFY_GPU_LAYERS_H
#define VERIFY_GPU_LAYERS_H

#include "verify/layers.h"

// `loaded` is whether the subject passed the load layer.
void check_on_gpus(Checks *checks, const Subject *subject, bool loaded);
void check_frameworks(Checks *checks);

#endif
