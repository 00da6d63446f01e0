// Observed processes as runs, which the rules judge as they do predicted ones.
//
// Each call that was seen is replayed through the loader model, which is held to the files that the process really got.
// What the process did not get as far as asking for is then predicted from the state that it was really in.
#ifndef DIAGNOSIS_RULES_OBSERVED_H
#define DIAGNOSIS_RULES_OBSERVED_H

#include "diagnosis/rules/predict.h"

// Of the processes that have to do with a GPU, or with the command's failure. Empty when there is none of them and
// the command failed or was not all watched: only the prediction can then say anything.
PredictionList observed_runs(const Survey *survey, const Observation *observation);
// The consumers that those runs loaded, in the survey's order.
ConsumerList observed_consumers(const Survey *survey, PredictionList runs);
// Whether one of the process's calls was for an NVIDIA library.
bool asks_for_nvidia(Context *ctx, const SeenProcess *process);
// Whether the process is a judged one that uses the GPU, and failed, whatever status its launcher then gave.
bool failed_using_gpu(PredictionList runs, const SeenProcess *process);
// dlopen's RTLD_NOLOAD searches for a file, and leaves it alone.
bool only_asked_if_loaded(Machine *machine, const SeenProcess *process, const SeenCall *call);

#endif
