// A quick look for the copies of cuDNN that the search path cannot outrank. The loader models give the whole answer.
#ifndef DIAGNOSIS_SURVEY_RIVALS_H
#define DIAGNOSIS_SURVEY_RIVALS_H

#include "diagnosis/machine/machine.h"

// `program` may be NULL. `cuda_path` is the value that CUDA_PATH will have.
StringList folders_outranking_path(Machine *machine, const char *program, int major, const char *cuda_path);

#endif
