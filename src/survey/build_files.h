// What a compiler and a linker need of a copy of cuDNN.
// Its cudnn.lib or libcudnn.so, or NULL.
#ifndef SURVEY_BUILD_FILES_H
#define SURVEY_BUILD_FILES_H

#include "survey/copies.h"

const char *linker_input_near(Machine *machine, const Copy *copy);
// A cudnn.h where compilers look by themselves, or NULL.
const char *header_elsewhere(Machine *machine);

#endif
