#include "core/os/system.h"
#include "diagnosis/report.h"
#include "project/switch_shell.h"

#include <string.h>

// Among the chosen toolkit's programs first.
static const char *find_program(Machine *machine, const Variables *variables, const Release *cuda, const char *name) {
    Context *ctx = machine->ctx;
    bool windows = machine->windows_folder != NULL;
    List folders = list_of(ctx, windows || strchr(name, '/') ? machine->current_folder : NULL);
    Variables switched = *variables;
    switched.changed = json_keep(ctx, json_deep_copy(variables->changed));
    switched.undo = json_keep(ctx, json_object());
    variables_switch(&switched, machine, &(Switch){.cuda = cuda});
    list_add_all(ctx, &folders,
                 strpbrk(name, windows ? "/\\:" : "/") ? (List){0}
                                                       : machine_split_path(machine, variables_get(&switched, "PATH")));
    List endings = windows && !str_match(name, "*.exe|*.com|*.bat|*.cmd") ? str_split(ctx, ".com .exe .bat .cmd", " ")
                                                                          : list_of(ctx, "");
    EACH (const char, folder, folders) {
        EACH (const char, ending, endings) {
            const char *path = path_resolve(ctx, folder, str_format(ctx, "%s%s", name, ending));
            FileInfo info = os_stat(ctx, path);
            if (info.kind == FILE_REGULAR && (windows || info.mode & 0111)) {
                return path;
            }
        }
    }
    fail(ctx, ERR_NOT_FOUND, _("check its spelling, or give its path"), _("there is no program \"%s\""), name);
    return NULL;
}

static bool run(Operation *op) {
    Machine *machine = operation_machine(op);
    Variables variables = variables_before_switching(op->ctx);
    Selection selection;
    // A shell that `env` has switched goes on naming its versions.
    const char *in_shell = os_variable(op->ctx, WITH_VARIABLE);
    put_text(variables.changed, WITH_VARIABLE, in_shell);
    const char *name = required_argument(op, _("the command is missing"), "run --with 8.9 -- python train.py");
    const char *program = name && choose_versions(op, &variables, &selection)
                              ? find_program(machine, &variables, selection.cuda.release, name)
                              : NULL;
    if (!program) {
        return false;
    }
    switch_versions(op, machine, &variables, &selection, program, true);
    put_text(op->result, "program", program);
    put(op->result, "command", json_texts(option_values(op, "argument")));
    put_variables(op, &variables);
    return true;
}

cudnnctl_result *cudnnctl_run(const cudnnctl_request *request) {
    return operation_run(request, "run", run);
}
