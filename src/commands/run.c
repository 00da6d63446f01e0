#include "core/os/system.h"
#include "diagnosis/report.h"
#include "project/switch_shell.h"

static bool run(Operation *op) {
    Machine *machine = operation_machine(op);
    Variables variables = variables_before_switching(op->ctx);
    // A shell that `env` has switched goes on naming its versions.
    variables_set(&variables, WITH_VARIABLE, os_variable(op->ctx, WITH_VARIABLE));

    const char *name = required_argument(op, _("the command is missing"), "run --with 8.9 -- python train.py");
    Selection selection;
    if (!name || !choose_versions(op, &variables, &selection)) {
        return false;
    }
    const char *program = find_command(machine, &variables, selection.cuda.release, name);
    if (!program) {
        return false;
    }

    switch_versions(op, machine, &variables, &selection, program, FOR_ONE_PROGRAM);
    put_text(op->result, "program", program);
    put(op->result, "command", json_texts(option_values(op, "argument")));
    put_variables(op, &variables);
    return true;
}

cudnnctl_result *cudnnctl_run(const cudnnctl_request *request) {
    return operation_run(request, "run", run);
}
