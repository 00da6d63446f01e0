// What a command is about.
#ifndef DIAGNOSIS_SURVEY_TARGET_H
#define DIAGNOSIS_SURVEY_TARGET_H

#include "diagnosis/survey/python.h"
#include "diagnosis/survey/toolkits.h"

typedef enum {
    TARGET_MACHINE,
    TARGET_PYTHON,
    TARGET_PROGRAM,
    TARGET_LIBRARY,
    TARGET_FOLDER,
    TARGET_TOOLKIT,
    TARGET_STORED,
    TARGET_PROCESS
} TargetKind;

// Why a target was chosen.
typedef enum {
    CHOSEN_NAMED,
    CHOSEN_NAMED_WITHOUT_BINARIES,
    CHOSEN_IN_NAMED_FOLDER,
    CHOSEN_VIRTUAL_ENV,
    CHOSEN_CONDA_PREFIX,
    CHOSEN_IN_PROJECT,
    CHOSEN_ON_PATH,
    CHOSEN_FOR_LACK_OF_PYTHON,
    CHOSEN_BY_LOG,
    CHOSEN_BY_PROCESS_ID,
} TargetReason;

typedef struct {
    TargetKind kind;
    const char *path;   // NULL for the machine
    const char *folder; // the environment, or where the program is
    TargetReason reason;
    const char *named_as; // the full path that led to it
    Platform platform;
    const Python *python; // also for a module inside an environment
    const Toolkit *toolkit;
    StringList programs;      // for a folder too
    const char *first_folder; // taken to be in front of the search path
    int process_id;
} Target;
typedef LIST_OF(Target) TargetList;

// `typed` is what the user wrote, which may name a program on PATH, and `path` is that as an absolute path.
// With neither: the active environment, the project's, the Python on PATH, or the machine.
const Target *target_find(Machine *machine, const char *typed, const char *path);
// The target that an absolute path is, or NULL, which is no failure.
const Target *target_at(Machine *machine, const char *path);
// `wanted` is a folder, whose absolute form is `path`, a version, or "auto". Fails when it means none.
ToolkitList toolkits_meant(Machine *machine, const char *wanted, const char *path);
// The environment that a project keeps in that folder, or NULL.
const Target *project_environment(Machine *machine, const char *folder, TargetReason reason);
const Target *target_of_toolkit(Context *ctx, const Toolkit *toolkit);
const Target *target_of_stored(Context *ctx, const char *library_folder, Platform platform);
// The value of "kind" in JSON.
const char *target_kind_name(const Target *target);

// The rest are for people.

const char *target_reason_text(Context *ctx, const Target *target);
// "Python 3.11.9 venv"
const char *target_label(Context *ctx, const Target *target);

#endif
