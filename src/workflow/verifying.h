// The layers of verify, which install and use end with too.
#ifndef WORKFLOW_VERIFYING_H
#define WORKFLOW_VERIFYING_H

#include "workflow/layers.h"

cudnnctl_status status_of_grade(Grade grade);
// Puts "layers", "cudnn", "loaded" and "findings" in the result, and for the deeper layers "gpus" and "frameworks".
// When the chosen GPU does not exist, the context has the error "no-such-gpu".
cudnnctl_status verify_target(Operation *op, Machine *machine, const Target *target, const Verification *verification);

#endif
