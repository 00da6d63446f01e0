// cuDNN's own loads at run time, which no import table shows.
#ifndef DIAGNOSIS_SURVEY_CUDNN_LOADS_H
#define DIAGNOSIS_SURVEY_CUDNN_LOADS_H

#include "diagnosis/machine/sequence.h"

// The sub-libraries that the cuDNN library at `path` opens: those that it names, and those that its release must have.
ActionList cudnn_part_actions(Machine *machine, const char *path, Version release, System system);
// The CUDA libraries, zlib and driver that it opens.
ActionList cudnn_outside_actions(Machine *machine, const char *path, Version release, System system);
// The release of the library at `path`, taken from its neighbours when the file does not tell.
Version cudnn_release_at(Machine *machine, const char *path);

#endif
