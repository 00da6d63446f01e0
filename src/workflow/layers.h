// The record of verify's layers, as they are checked.
#ifndef WORKFLOW_LAYERS_H
#define WORKFLOW_LAYERS_H

#include "diagnose/finding.h"
#include "operation/operation.h"
#include "probe/subject.h"
#include "store/release.h"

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

typedef struct {
    Operation *op;
    const Survey *survey;
    const Verification *verification;
    Findings findings;
    Grade grades[LAYER_COUNT];
    List messages[LAYER_COUNT];
    List gpus; // the indexes, as text, of those that were reached
} Checks;

// The worst grade stands, and every message.
void record_layer(Checks *checks, Layer layer, Conclusion conclusion);

#endif
