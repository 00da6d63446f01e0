// What run and env share. Both only work out variables: the front end starts the command, or prints the script.
#ifndef WORKFLOW_SWITCHING_H
#define WORKFLOW_SWITCHING_H

#include "project/variables.h"
#include "workflow/selection.h"

MUST_CHECK bool choose_versions(Operation *op, const Variables *variables, Selection *selection);
// Also says which copies `program` would still load instead. With `for_it_alone`, such a copy is kept whole.
void switch_versions(Operation *op, Machine *machine, Variables *variables, const Selection *selection,
                     const char *program, bool for_it_alone);
void put_variables(Operation *op, const Variables *variables);

#endif
