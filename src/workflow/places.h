// Which place a command means.
#ifndef WORKFLOW_PLACES_H
#define WORKFLOW_PLACES_H

#include "operation/operation.h"
#include "store/release.h"
#include "survey/survey.h"

// Every target that --for or --toolkit could mean; none when neither is given.
MUST_CHECK bool find_places(Operation *op, Machine *machine, List *targets);
// Asks which one, or fails when it cannot.
const Target *choose_place(Operation *op, List targets, List releases);
// On a terminal, recommends a place and asks. NULL for none.
const Target *suggest_place(Operation *op, Machine *machine, const Release *release);
// Guides tell PyTorch's users to install a cuDNN that it never loads. On a terminal, says so and asks.
MUST_CHECK bool confirm_cudnn_is_wanted(Operation *op, Machine *machine);

#endif
