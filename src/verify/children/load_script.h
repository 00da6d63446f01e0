// The instructions that make a child load cuDNN as the target would.
#ifndef VERIFY_CHILDREN_LOAD_SCRIPT_H
#define VERIFY_CHILDREN_LOAD_SCRIPT_H

#include "verify/children/subject.h"

// On Linux, when a part of cuDNN 8 finds no driver, the main library takes that for a failure to load the part, and
// aborts. So without a driver, the parts can only be checked by opening them first.
bool needs_parts_opened(const Survey *survey, const CudnnSet *set);
StringList load_script(const Subject *subject);
// For the helper program: opens that GPU, loads the files that the target would, and then follows `work`.
StringList gpu_script(const Subject *subject, int gpu, StringList work);
// "NAME=value" for the helper program, which has to emulate the target's search.
StringList helper_variables(const Subject *subject);

#endif
