// The frameworks in a target: what each was built for, and how it loads its libraries.
#ifndef SURVEY_FRAMEWORKS_H
#define SURVEY_FRAMEWORKS_H

#include "machine/sequence.h"
#include "survey/target.h"

typedef enum {
    BUILD_GPU,
    BUILD_CPU,
    BUILD_CPU_OVER_GPU, // a CPU wheel has overwritten the GPU one
    BUILD_NO_WINDOWS_GPU,
} Build;

typedef struct {
    const char *name;  // in data/frameworks.tsv
    const char *label; // "ONNX Runtime"
    const char *folder;
    Version version;
    Build build;
    Version cuda, cudnn; // what it was built for
    bool checks_minor;   // it refuses a cuDNN whose minor is below that of its build
    bool uses_xla;
    const char *own_cudnn;  // the folder of the copy that came with it
    List on_import, on_use; // actions
} Framework;

// In the order in which programs usually import them.
List survey_frameworks(Machine *machine, const Target *target);
// The first of them that came with a cuDNN of that major, or NULL.
const Framework *framework_bundling(Machine *machine, List frameworks, int major);
// "PyTorch 2.5.1"
const char *framework_label(Context *ctx, const Framework *framework);

#endif
