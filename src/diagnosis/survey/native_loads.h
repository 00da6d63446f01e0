// The loads of a program, library or folder that its import tables do not show.
#ifndef DIAGNOSIS_SURVEY_NATIVE_LOADS_H
#define DIAGNOSIS_SURVEY_NATIVE_LOADS_H

#include "diagnosis/machine/sequence.h"
#include "diagnosis/survey/target.h"

// The library target itself, the NVIDIA libraries that `program` names, and plug-ins in a folder that use them.
ActionList native_actions(Machine *machine, const Target *target, const char *program);
// Whether the file imports cuDNN or a CUDA library.
bool imports_nvidia(Context *ctx, const Binary *binary);

#endif
