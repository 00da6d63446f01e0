// What run and env share. Both only work out variables: the front end starts the command, or prints the script.
#ifndef PROJECT_SWITCH_SHELL_H
#define PROJECT_SWITCH_SHELL_H

#include "project/active_versions.h"
#include "project/variables.h"

typedef enum { FOR_ONE_PROGRAM, FOR_WHOLE_SHELL } SwitchScope;

MUST_CHECK bool choose_versions(Operation *op, const Variables *variables, Selection *selection);
// The path of the command `name`, as it is found once `cuda` has put its programs first. `cuda` may be NULL.
const char *find_command(Machine *machine, const Variables *variables, const Release *cuda, const char *name);
// Also notes the copies that `program` would still load instead.
void switch_versions(Operation *op, Machine *machine, Variables *variables, const Selection *selection,
                     const char *program, SwitchScope scope);
void put_variables(Operation *op, const Variables *variables);

#endif
