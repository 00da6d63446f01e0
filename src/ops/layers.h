// The record of verify's layers, as they are checked.
#ifndef OPS_LAYERS_H
#define OPS_LAYERS_H

#include "diagnose/finding.h"
#include "ops/verifying.h"
#include "probe/subject.h"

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

// In gpu_layers.c. `loaded` is whether the subject passed the load layer.
void check_on_gpus(Checks *checks, const Subject *subject, bool loaded);
void check_frameworks(Checks *checks);

#endif
