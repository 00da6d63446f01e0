// The variables that Windows keeps in the registry, and gives to new terminals.
#ifndef DIAGNOSIS_SURVEY_STORED_PATH_H
#define DIAGNOSIS_SURVEY_STORED_PATH_H

#include "diagnosis/machine/machine.h"

// Unexpanded; NULL when there is none. `key` is MACHINE_VARIABLES or USER_VARIABLES.
const char *stored_value(Machine *machine, const char *key, const char *name);
// The folder that a stored PATH's entry means; NULL when it is no absolute path.
const char *stored_entry_folder(Machine *machine, const char *entry);
StringList stored_folders(Machine *machine, const char *key);
// The folders of the PATH that a new terminal would get. Empty on Linux.
StringList stored_path(Machine *machine);

#endif
