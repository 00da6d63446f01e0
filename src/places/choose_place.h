// Which place a command means.
#ifndef PLACES_CHOOSE_PLACE_H
#define PLACES_CHOOSE_PLACE_H

#include "api/operation.h"
#include "diagnosis/survey/survey.h"
#include "releases/store/release.h"

// Every target that --for or --toolkit could mean; none when neither is given.
MUST_CHECK bool find_places(Operation *op, Machine *machine, TargetList *targets);
// The one that suits any of `builds`, which are BuildIds. Asks which one, or fails when it cannot.
const Target *choose_place(Operation *op, TargetList targets, BuildIdList builds);
// On a terminal, recommends a place and asks. NULL for none.
const Target *suggest_place(Operation *op, Machine *machine, const Release *release);
// Guides tell PyTorch's users to install a cuDNN that it never loads. On a terminal, says so and asks.
MUST_CHECK bool confirm_cudnn_is_wanted(Operation *op, Machine *machine);

#endif
