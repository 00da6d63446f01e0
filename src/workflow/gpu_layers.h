// The layers of verify that need a GPU.
#ifndef WORKFLOW_GPU_LAYERS_H
#define WORKFLOW_GPU_LAYERS_H

#include "workflow/layers.h"

// `loaded` is whether the subject passed the load layer.
void check_on_gpus(Checks *checks, const Subject *subject, bool loaded);
void check_frameworks(Checks *checks);

#endif
