#include "core/catalog/frameworks.h"
#include "diagnosis/survey/frameworks/detectors.h"

// In the order in which programs usually import them.
static const Detector *const detectors[] = {
    &pytorch_detector,     &tensorflow_detector,  &jax_detector,      &paddle_detector,
    &onnxruntime_detector, &ctranslate2_detector, &tensorrt_detector, &opencv_detector,
};

static Quirks listed_quirks(Context *ctx, const char *name) {
    const Row *row = framework_named(ctx, name);
    return (Quirks){.checks_minor = str_equal(cell(row, "checks_minor"), "yes"),
                    .only_known_gpus = str_equal(cell(row, "only_known_gpus"), "yes"),
                    .never_had_windows_gpu = str_equal(cell(row, "windows_until"), "none")};
}

// NULL when the target does not have it.
static Framework *detect(Machine *machine, const Target *target, const Detector *detector) {
    Context *ctx = machine->ctx;
    Framework *framework = NEW(ctx, Framework);
    *framework =
        (Framework){.name = detector->name, .label = detector->label, .quirks = listed_quirks(ctx, detector->name)};

    Detection found = {ctx, machine, target, target->python, target->platform.system, framework};
    if (!detector->detect(&found)) {
        return NULL;
    }
    return framework;
}

FrameworkList survey_frameworks(Machine *machine, const Target *target) {
    FrameworkList frameworks = {0};
    if (target->kind != TARGET_PYTHON && target->kind != TARGET_PROGRAM && target->kind != TARGET_FOLDER) {
        return frameworks;
    }

    bool any_for_gpu = false;
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        const Framework *framework = detect(machine, target, detectors[i]);
        if (framework) {
            list_add(machine->ctx, &frameworks, framework);
            any_for_gpu |= framework->build == BUILD_GPU;
        }
    }

    // Reading every package's modules is worth it only when no known framework explains the environment.
    if (!any_for_gpu) {
        list_add(machine->ctx, &frameworks, detect(machine, target, &other_extensions_detector));
    }
    return frameworks;
}

const Framework *framework_bundling(Machine *machine, FrameworkList frameworks, int major) {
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
    if (!framework->version.count) {
        return framework->label;
    }
    return str_format(ctx, "%s %s", framework->label, version_text(ctx, framework->version));
}

StringList framework_folders_before_path(Machine *machine, const Python *python, const char *cuda_path) {
    StringList folders = {0};
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (detectors[i]->folders_before_path) {
            list_add_all(machine->ctx, &folders, detectors[i]->folders_before_path(machine, python, cuda_path));
        }
    }
    return folders;
}

StringList framework_folders_before_hook(Context *ctx, const Python *python) {
    StringList folders = {0};
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (detectors[i]->folder_before_hook) {
            list_add(ctx, &folders, path_join(ctx, python->site, detectors[i]->folder_before_hook));
        }
    }
    return folders;
}

bool framework_keeps_own_library(Machine *machine, const Python *python, const char *file_name) {
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (detectors[i]->keeps_own_library && detectors[i]->keeps_own_library(machine, python, file_name)) {
            return true;
        }
    }
    return false;
}

bool is_framework_plugin(const char *file_name) {
    for (size_t i = 0; i < COUNT_OF(detectors); i++) {
        if (detectors[i]->plugins && str_match(file_name, detectors[i]->plugins)) {
            return true;
        }
    }
    return false;
}
