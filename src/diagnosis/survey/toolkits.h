// CUDA toolkits.
#ifndef DIAGNOSIS_SURVEY_TOOLKITS_H
#define DIAGNOSIS_SURVEY_TOOLKITS_H

#include "diagnosis/machine/machine.h"

typedef struct {
    const char *root;
    Version version;
    Platform platform;
    const char *library_folder, *include_folder, *linker_folder; // where its own files are, and cuDNN's belong
} Toolkit;
typedef LIST_OF(Toolkit) ToolkitList;

// NULL when the folder is not a toolkit, as when an uninstaller left it empty.
const Toolkit *toolkit_at(Machine *machine, const char *root);
// Those in the usual places, and those that variables or PATH name. Oldest first.
ToolkitList survey_toolkits(Machine *machine);
// The first program of that name on PATH, or NULL. Windows' ".exe" is added.
const char *program_on_path(Machine *machine, const char *name);
// The toolkit that `path` lies in, or NULL.
const Toolkit *toolkit_holding(Machine *machine, ToolkitList toolkits, const char *path);
// The folder that Windows calls Program Files.
const char *program_files(Machine *machine);

#endif
