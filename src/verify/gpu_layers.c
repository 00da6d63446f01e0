// verify's layers that need a GPU.
#include "verify/gpu_layers.h"
#include "verify/children/framework_check.h"
#include "verify/children/gpu_check.h"

// Returns how many GPUs its child counted.
static int check_on_gpu(Checks *checks, const Subject *subject, int index) {
    GpuCheck *check = NEW(checks->ctx, GpuCheck);
    *check = check_gpu(subject, index, checks->verification.last_layer >= LAYER_TRAIN, &checks->findings);
    record_layer(checks, LAYER_COMPUTE, check->compute);
    record_layer(checks, LAYER_TRAIN, check->train);
    if (check->gpu) {
        list_add(checks->ctx, &checks->gpus, check);
    }
    if (check->count) {
        checks->gpu_count = check->count;
    }
    return check->count;
}

void check_on_gpus(Checks *checks, const Subject *subject, bool loaded) {
    if (!loaded) {
        record_layer(checks, LAYER_COMPUTE, (Conclusion){GRADE_SKIPPED, _("cuDNN has to load first")});
        record_layer(checks, LAYER_TRAIN, (Conclusion){GRADE_SKIPPED, _("cuDNN has to load first")});
        return;
    }

    // Each GPU has its own child, so that a crash on one does not hide the others. The first child counts them.
    int count = check_on_gpu(checks, subject, checks->verification.gpu);
    if (checks->verification.one_gpu) {
        return;
    }
    for (int index = checks->verification.gpu + 1; index < count; index++) {
        check_on_gpu(checks, subject, index);
    }
}

// A CPU build falls back whatever the other layers found, so it is the one case that does not wait for them.
static const char *framework_obstacle(const Checks *checks, const Framework *framework) {
    if (framework->build != BUILD_GPU) {
        return NULL;
    }
    for (Layer layer = LAYER_FILES; layer < LAYER_FRAMEWORK; layer++) {
        if (checks->grades[layer] == GRADE_FAILED) {
            return str_format(checks->ctx, _("%s has to pass first"), layer_names[layer]);
        }
    }
    return checks->gpus.count ? NULL : _("compute could not run");
}

// As text: those that were reached, or else the one that was asked for.
static List gpu_indexes(const Checks *checks) {
    Context *ctx = checks->ctx;
    List indexes = {0};
    EACH (const GpuCheck, check, checks->gpus) {
        str_add_once(ctx, &indexes, str_format(ctx, "%d", check->index));
    }
    if (!indexes.count) {
        list_add(ctx, &indexes, str_format(ctx, "%d", checks->verification.gpu));
    }
    return indexes;
}

void check_frameworks(Checks *checks) {
    Context *ctx = checks->ctx;
    List frameworks = checkable_frameworks(checks->survey);
    if (!frameworks.count) {
        record_layer(checks, LAYER_FRAMEWORK,
                     (Conclusion){GRADE_SKIPPED, _("the target is not a Python environment that computes with PyTorch, "
                                                   "TensorFlow, ONNX Runtime, JAX or Paddle")});
    }
    EACH (const Framework, framework, frameworks) {
        const char *obstacle = framework_obstacle(checks, framework);
        if (obstacle) {
            record_layer(checks, LAYER_FRAMEWORK, (Conclusion){GRADE_SKIPPED, obstacle});
            continue;
        }
        FrameworkCheck *check = NEW(ctx, FrameworkCheck);
        *check = check_framework(checks->survey, framework, gpu_indexes(checks), &checks->findings);
        record_layer(checks, LAYER_FRAMEWORK, check->conclusion);
        list_add(ctx, &checks->frameworks, check);
    }
}
