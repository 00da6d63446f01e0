// Really loading a cuDNN, in a child process.
#ifndef VERIFY_CHILDREN_LOAD_CHECK_H
#define VERIFY_CHILDREN_LOAD_CHECK_H

#include "core/os/child_report.h"
#include "diagnosis/rules/finding.h"
#include "verify/children/subject.h"

typedef struct {
    const char *name, *path;
    const char *predicted; // the path that the model expected, if another
} LoadedFile;

typedef struct {
    const char *skipped; // why it could not run
    bool passed;
    uint64_t number; // cudnnGetVersion
    Version version;
    size_t checks; // version checks that passed
    List files;    // the front library first
    const char *method;
} LoadCheck;

// Adds a finding for each failure.
LoadCheck check_load(const Survey *survey, const Prediction *prediction, const CudnnSet *set, Findings *findings);
// Judges the steps of a load script that some other child has followed, as far as it got.
LoadCheck read_loads(const Subject *subject, const ChildReport *child, Findings *findings);

#endif
