// The instructions that make a child load cuDNN as the target would.
#ifndef PROBE_LOAD_SCRIPT_H
#define PROBE_LOAD_SCRIPT_H

#include "diagnose/predict.h"

List load_script(const Survey *survey, const Prediction *prediction, const CudnnSet *set);
// "NAME=value" for the child, when the target's search has to be emulated.
List load_variables(const Survey *survey, const Prediction *prediction);

#endif
