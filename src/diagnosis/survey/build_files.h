// What a compiler and a linker need of a copy of cuDNN.
#ifndef DIAGNOSIS_SURVEY_BUILD_FILES_H
#define DIAGNOSIS_SURVEY_BUILD_FILES_H

#include "diagnosis/survey/copies.h"

// Its cudnn.lib or libcudnn.so, or NULL.
const char *linker_input_near(Machine *machine, const Copy *copy);
// A cudnn.h where compilers look by themselves, or NULL.
const char *header_elsewhere(Machine *machine);

#endif
