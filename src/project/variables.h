// The environment variables that give one command, or one shell, its versions.
#ifndef PROJECT_VARIABLES_H
#define PROJECT_VARIABLES_H

#include "diagnosis/machine/machine.h"
#include "releases/store/store.h"

#define WITH_VARIABLE "CUDNNCTL_WITH"

typedef struct {
    Context *ctx;
    System system;
    json_t *changed; // each name's new value, or null for none
    json_t *undo;    // how to take those changes back
} Variables;

// This process's variables, with any earlier `env` or `run` taken back.
Variables variables_before_switching(Context *ctx);
const char *variables_get(const Variables *variables, const char *name);
// NULL removes it. A later switch does not take this back.
void variables_set(Variables *variables, const char *name, const char *value);
// A copy that can be switched without touching the original.
Variables variables_copy(const Variables *variables);

// Refuses a release whose folder cannot stand in PATH or LD_LIBRARY_PATH.
MUST_CHECK bool check_fits_variables(Context *ctx, const Release *release);

typedef struct {
    const Release *cudnn, *cuda; // either may be NULL
    const char *winning_copy;    // a folder whose cuDNN will be loaded whatever is set, or NULL
    const char *words;           // for WITH_VARIABLE, or NULL
    const char *python_folder;   // holds data/python/sitecustomize.py; NULL on Linux
} Switch;

void variables_switch(Variables *variables, Machine *machine, const Switch *choice);

#endif
