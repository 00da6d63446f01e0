// The layers of verify, which install and use end with too.
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "verify/layers.h"

Checks verify_target(Machine *machine, const Target *target, Verification verification);

cudnnctl_status status_of_grade(Grade grade);
// Puts "layers", "cudnn", "loaded" and "findings" in `result`, and for the deeper layers "gpus" and "frameworks".
void put_verified(json_t *result, const Checks *checks);
// The value of "cudnn" alone.
json_t *describe_verified_cudnn(const Checks *checks);

#endif
