// The layers of verify, which install and use end with too.
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "api/operation.h"
#include "verify/layers.h"

// The last layer that makes sense for the target.
Layer deepest_layer(Machine *machine, const Target *target);
Checks verify_target(Machine *machine, const Target *target, Verification verification);

cudnnctl_status status_of_grade(Grade grade);
// Puts "layers", "cudnn", "loaded" and "findings" in the result, and for the deeper layers "gpus" and "frameworks".
void put_verified(Operation *op, const Checks *checks);
// Adds one more to "layers".
void put_layer(Operation *op, const char *name, Conclusion conclusion);
// The value of "cudnn" alone.
json_t *describe_verified_cudnn(const Checks *checks);

#endif
