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
typedef LIST_OF(LoadedFile) LoadedFileList;

typedef struct {
    Conclusion conclusion; // a failure has the message of its first finding
    uint64_t number;       // cudnnGetVersion
    Version version;
    LoadedFileList files; // LoadedFile, cuDNN's main library first
} LoadCheck;

// Adds a finding for each failure.
LoadCheck check_load(const Subject *subject, Findings *findings);
// Judges the steps of a load script that some other child has followed, as far as it got.
bool loads_went_well(const Subject *subject, const ChildReport *child, Findings *findings);

#endif
