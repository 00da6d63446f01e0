// What run and env share. Both only work out variables: the front end starts the command, or prints the script.
#ifndef WORKFLOW_SWITCHING_H
#define WORKFLOW_SWITCHING_H

#include "project/variables.h"
#include "workflow/selection.h"

MUST_CHECK bool switch_versions(Operation *op, Machine *machine, Variables *variables, Selection *selection);
void put_variables(Operation *op, const Variables *variables);
// Says which copies `program` would still load instead.
void note_rivals(Operation *op, Machine *machine, const Variables *variables, const Release *cudnn,
                 const char *program);

#endif
