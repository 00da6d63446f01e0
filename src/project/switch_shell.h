// What run and env share. Both only work out variables: the front end starts the command, or prints the script.
#ifndef PROJECT_SWITCH_SHELL_H
#define PROJECT_SWITCH_SHELL_H

#include "project/active_versions.h"
#include "project/variables.h"

MUST_CHECK bool choose_versions(Operation *op, const Variables *variables, Selection *selection);
// Also says which copies `program` would still load instead. With `for_it_alone`, such a copy is kept whole.
void switch_versions(Operation *op, Machine *machine, Variables *variables, const Selection *selection,
                     const char *program, bool for_it_alone);
void put_variables(Operation *op, const Variables *variables);

#endif
