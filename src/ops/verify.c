#include "ops/describe.h"
#include "ops/trying.h"
#include "probe/framework_check.h"

// Without --up-to, LAYER_COUNT.
static bool layer_option(Operation *op, Layer *layer) {
    const char *name = option(op, "up-to");
    *layer = LAYER_FILES;
    while (*layer < LAYER_COUNT && !str_equal_fold(layer_names[*layer], name)) {
        ++*layer;
    }
    return !name || *layer < LAYER_COUNT ||
           fail(op->ctx, "usage", "the layers are files, load, compute, train and framework",
                "there is no layer \"%s\"", name);
}

static bool verify(Operation *op) {
    Machine *machine = operation_machine(op);
    Verification verification = {0};
    if (!layer_option(op, &verification.last_layer) || !gpu_option(op, &verification)) {
        return false;
    }
    const Target *target = tried_target(op, machine, &verification);
    if (!target) {
        return false;
    }
    if (verification.last_layer == LAYER_COUNT) {
        bool has_framework = checkable_frameworks(survey_take(machine, target, false)).count > 0;
        verification.last_layer = has_framework ? LAYER_FRAMEWORK : LAYER_TRAIN;
    }
    put(op->result, "target", describe_target(op->ctx, target));
    raise_status(op, verify_target(op, machine, target, &verification));
    return !str_equal(op->ctx->error.code, "no-such-gpu");
}

cudnnctl_result *cudnnctl_verify(const cudnnctl_request *request) {
    return operation_run(request, verify);
}
