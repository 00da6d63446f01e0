// The instructions that make a child load cuDNN as the target would.
#ifndef PROBE_LOAD_SCRIPT_H
#define PROBE_LOAD_SCRIPT_H

#include "diagnose/predict.h"

// cuDNN 8's front library on Linux mistakes a part's failed search for the driver for a failure to load that part,
// and aborts. Without a driver, the parts can only be checked by opening them first.
bool needs_parts_opened(const Survey *survey, const CudnnSet *set);
List load_script(const Survey *survey, const Prediction *prediction, const CudnnSet *set);
// "NAME=value" for the child, when the target's search has to be emulated.
List load_variables(const Survey *survey, const Prediction *prediction);

#endif
