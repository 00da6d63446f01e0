#include "workflow/layers.h"

const char *const layer_names[LAYER_COUNT] = {"files", "load", "compute", "train", "framework"};

void record_layer(Checks *checks, Layer layer, Conclusion conclusion) {
    if (conclusion.grade > checks->grades[layer]) {
        checks->grades[layer] = conclusion.grade;
    }
    str_add_once(checks->op->ctx, &checks->messages[layer], conclusion.message);
}
