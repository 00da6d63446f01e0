#include "core/catalog/frameworks.h"
#include "diagnosis/survey/frameworks/detectors.h"

static const struct {
    const char *name, *label;
    bool (*detect)(Detection *);
} detectors[] = {
    {"pytorch", "PyTorch", detect_pytorch},
    {"tensorflow", "TensorFlow", detect_tensorflow},
    {"jax", "JAX", detect_jax},
    {"paddlepaddle-gpu", "Paddle", detect_paddle},
    {"onnxruntime-gpu", "ONNX Runtime", detect_onnxruntime},
    {"ctranslate2", "CTranslate2", detect_ctranslate2},
    {"tensorrt", "TensorRT", detect_tensorrt},
    {"opencv-dnn", "OpenCV", detect_opencv},
    {NULL, NULL, detect_other_extensions},
};

static Quirks listed_quirks(Context *ctx, const char *name) {
    const Row *row = framework_named(ctx, name);
    return (Quirks){.checks_minor = str_equal(cell(row, "checks_minor"), "yes"),
                    .only_known_gpus = str_equal(cell(row, "only_known_gpus"), "yes"),
                    .never_had_windows_gpu = str_equal(cell(row, "windows_until"), "none")};
}

List survey_frameworks(Machine *machine, const Target *target) {
    Context *ctx = machine->ctx;
    List frameworks = {0};
    bool any_for_gpu = false;
    bool holds_frameworks =
        target->kind == TARGET_PYTHON || target->kind == TARGET_PROGRAM || target->kind == TARGET_FOLDER;
    for (size_t i = 0; holds_frameworks && i < COUNT_OF(detectors); i++) {
        // Reading every package's modules is worth it only when no known framework explains the environment.
        if (!detectors[i].name && any_for_gpu) {
            break;
        }
        Framework *framework = NEW(ctx, Framework);
        *framework = (Framework){.name = detectors[i].name, .label = detectors[i].label};
        framework->quirks = listed_quirks(ctx, framework->name);
        Detection found = {ctx, machine, target, target->python, target->platform.system, framework};
        if (!detectors[i].detect(&found)) {
            continue;
        }
        list_add(ctx, &frameworks, framework);
        any_for_gpu |= framework->build == BUILD_GPU;
    }
    return frameworks;
}

const Framework *framework_bundling(Machine *machine, List frameworks, int major) {
    EACH (const Framework, framework, frameworks) {
        if (copy_in(machine, framework->own_cudnn, major)) {
            return framework;
        }
    }
    return NULL;
}

bool framework_is_same(const Framework *a, const Framework *b) {
    // A target has at most one without a name.
    return str_equal(a->name, b->name) || (!a->name && !b->name);
}

const char *framework_label(Context *ctx, const Framework *framework) {
    return framework->version.count ? str_format(ctx, "%s %s", framework->label, version_text(ctx, framework->version))
                                    : framework->label;
}
