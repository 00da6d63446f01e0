// The layers of verify, which install and use end with too.
#ifndef OPS_VERIFYING_H
#define OPS_VERIFYING_H

#include "ops/operation.h"
#include "probe/subject.h"
#include "store/store.h"

typedef enum { LAYER_FILES, LAYER_LOAD, LAYER_COMPUTE, LAYER_TRAIN, LAYER_FRAMEWORK, LAYER_COUNT } Layer;

typedef struct {
    int major;                     // 0 for every major that the target loads
    const char *expected_front;    // a warning is due when another copy wins
    const Release *stored_release; // its files are checked against their hashes too
    Layer last_layer;
    bool one_gpu; // only `gpu`, not all
    int gpu;
} Verification;

extern const char *const layer_names[LAYER_COUNT];

cudnnctl_status status_of_grade(Grade grade);
// Puts "layers", "cudnn", "loaded" and "findings" in the result, and for the deeper layers "gpus" and "frameworks".
// When the chosen GPU does not exist, the context has the error "no-such-gpu".
cudnnctl_status verify_target(Operation *op, Machine *machine, const Target *target, const Verification *verification);

#endif
