// verify's layers that need a GPU.
#include "workflow/gpu_layers.h"
#include "probe/framework_check.h"
#include "probe/gpu_check.h"

void check_on_gpus(Checks *checks, const Subject *subject, bool loaded) {
    Context *ctx = checks->op->ctx;
    const Verification *verification = checks->verification;
    json_t *gpus = put_array(checks->op->result, "gpus");
    if (!loaded) {
        record_layer(checks, LAYER_COMPUTE, (Conclusion){GRADE_SKIPPED, "cuDNN has to load first"});
        record_layer(checks, LAYER_TRAIN, (Conclusion){GRADE_SKIPPED, "cuDNN has to load first"});
        return;
    }
    // Each GPU has its own child, so that a crash on one does not hide the others. The first child counts them.
    for (int index = verification->gpu, end = index + 1; index < end; index++) {
        GpuCheck check = check_gpu(subject, index, verification->last_layer >= LAYER_TRAIN, &checks->findings);
        end = verification->one_gpu || check.count < end ? end : check.count;
        record_layer(checks, LAYER_COMPUTE, check.compute);
        record_layer(checks, LAYER_TRAIN, check.train);
        if (check.gpu) {
            put_text(check.gpu, "cudnn", subject->set->front->path);
            put_text(check.gpu, "compute", grade_name(check.compute.grade));
            put_text(check.gpu, "train",
                     verification->last_layer >= LAYER_TRAIN ? grade_name(check.train.grade) : NULL);
            json_array_append(gpus, check.gpu);
            str_add_once(ctx, &checks->gpus, str_format(ctx, "%d", index));
        }
    }
}

// A CPU build falls back whatever the other layers found, so it is the one case that does not wait for them.
static const char *framework_obstacle(const Checks *checks, const Framework *framework) {
    if (framework->build != BUILD_GPU) {
        return NULL;
    }
    for (Layer layer = LAYER_FILES; layer < LAYER_FRAMEWORK; layer++) {
        if (checks->grades[layer] == GRADE_FAILED) {
            return str_format(checks->op->ctx, "%s has to pass first", layer_names[layer]);
        }
    }
    return checks->gpus.count ? NULL : "compute could not run";
}

void check_frameworks(Checks *checks) {
    Context *ctx = checks->op->ctx;
    List frameworks = checkable_frameworks(checks->survey);
    List gpus = checks->gpus.count ? checks->gpus : list_of(ctx, str_format(ctx, "%d", checks->verification->gpu));
    json_t *records = put_array(checks->op->result, "frameworks");
    if (!frameworks.count) {
        record_layer(checks, LAYER_FRAMEWORK,
                     (Conclusion){GRADE_SKIPPED, "the target is not a Python environment that computes with PyTorch, "
                                                 "TensorFlow, ONNX Runtime, JAX or Paddle"});
    }
    EACH (const Framework, framework, frameworks) {
        const char *obstacle = framework_obstacle(checks, framework);
        if (obstacle) {
            record_layer(checks, LAYER_FRAMEWORK, (Conclusion){GRADE_SKIPPED, obstacle});
            continue;
        }
        FrameworkCheck check = check_framework(checks->survey, framework, gpus, &checks->findings);
        record_layer(checks, LAYER_FRAMEWORK, check.conclusion);
        put_text(check.details, "status", grade_name(check.conclusion.grade));
        json_array_append(records, check.details);
    }
}
