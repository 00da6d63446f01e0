// Really loading a cuDNN, in a child process.
#ifndef PROBE_LOAD_CHECK_H
#define PROBE_LOAD_CHECK_H

#include "diagnose/finding.h"
#include "diagnose/predict.h"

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

#endif
