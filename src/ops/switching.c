// run and env. Both only work out variables: the front end starts the command, or prints the script.
#include "base/shell.h"
#include "catalog/releases.h"
#include "ops/changing.h"
#include "ops/selection.h"
#include "os/system.h"
#include "project/batch_file.h"
#include "project/variables.h"
#include "survey/rivals.h"

#include <string.h>

enum { LONGEST_CMD_LINE = 8100, LARGEST_MODULE = 64 * 1024 };

static const char *python_folder(Operation *op) {
    Context *ctx = op->ctx;
    const char *folder = os_windows_folder(ctx) ? path_join(ctx, operation_home(op)->folder, "python") : NULL;
    const char *module = path_join(ctx, folder, "sitecustomize.py");
    const char *text = data_text("python/sitecustomize.py");
    if (folder && !str_equal(read_text(ctx, module, LARGEST_MODULE), text) &&
        !(make_folders(ctx, folder) && replace_file(ctx, module, text))) {
        // Another cudnnctl may be writing it at this moment.
        Error error = ctx_take_error(ctx);
        add_note(op, str_format(ctx, "Python may not find cuDNN: %s", error.message));
    }
    return folder;
}

static bool switch_versions(Operation *op, Machine *machine, Variables *variables, Selection *selection) {
    Context *ctx = op->ctx;
    if (!select_versions(op, variables_get(variables, WITH_VARIABLE), true, selection)) {
        return false;
    }
    const Release *cudnn = selection->cudnn.release;
    const Release *cuda = selection->cuda.release;
    if (!cudnn && !cuda) {
        return fail(ctx, "nothing-selected", "add --with VERSION, or pin one for this project: cudnnctl use VERSION",
                    "no version of cuDNN or CUDA is chosen here");
    }
    if (cudnn && cuda && release_fit(ctx, cudnn->cudnn, cudnn->cuda, version_cut(cuda->cuda, 2)) == FIT_NO) {
        add_note(op, str_format(ctx, "%s does not work with %s (%s)", release_label(ctx, cudnn),
                                release_label(ctx, cuda), selection->cuda.reason));
    }
    List words = list_of(ctx, cudnn ? cudnn->id : NULL);
    list_add(ctx, &words, cuda ? cuda->id : NULL);
    variables_switch(variables, machine,
                     &(Switch){cudnn, cuda, option(op, "with") ? str_join(ctx, words, " ") : NULL, python_folder(op)});
    put_selection(op, selection);
    return true;
}

static void put_variables(Operation *op, const Variables *variables) {
    const char *name;
    json_t *value;
    json_t *records = put_array(op->result, "variables");
    json_object_foreach (variables->changed, name, value) {
        json_t *record = append_object(records);
        put_text(record, "name", name);
        put_text(record, "value", json_string_value(value));
    }
}

static void note_rivals(Operation *op, Machine *machine, const Variables *variables, const Release *cudnn,
                        const char *program) {
    if (!cudnn) {
        return;
    }
    EACH (const char, folder,
          folders_outranking_path(machine, program, cudnn->cudnn.part[0], variables_get(variables, "CUDA_PATH"))) {
        add_note(op,
                 str_format(op->ctx, "the cuDNN in %s will be loaded instead of %s; `cudnnctl why cudnn` tells more",
                            folder, version_text(op->ctx, cudnn->cudnn)));
    }
}

static const char *find_program(Machine *machine, const Variables *variables, const char *name) {
    Context *ctx = machine->ctx;
    bool windows = machine->windows_folder != NULL;
    List folders = list_of(ctx, windows || strchr(name, '/') ? machine->current_folder : NULL);
    list_add_all(ctx, &folders,
                 strpbrk(name, windows ? "/\\:" : "/") ? (List){0}
                                                       : machine_split_path(machine, variables_get(variables, "PATH")));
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
    fail(ctx, "not-found", "check its spelling, or give its path", "there is no program \"%s\"", name);
    return NULL;
}

static bool run(Operation *op) {
    Machine *machine = operation_machine(op);
    Variables variables = variables_before_switching(op->ctx);
    Selection selection;
    // A shell that `env` has switched goes on naming its versions.
    const char *in_shell = os_variable(op->ctx, WITH_VARIABLE);
    put_text(variables.changed, WITH_VARIABLE, in_shell);
    const char *name = required_argument(op, "the command", "run --with 8.9 -- python train.py");
    const char *program =
        name && switch_versions(op, machine, &variables, &selection) ? find_program(machine, &variables, name) : NULL;
    if (!program) {
        return false;
    }
    note_rivals(op, machine, &variables, selection.cudnn.release, program);
    put_text(op->result, "program", program);
    put(op->result, "command", json_texts(option_values(op, "argument")));
    put_variables(op, &variables);
    return true;
}

// PowerShell, unlike cmd, does not set PROMPT.
static Shell shell_in_use(Context *ctx) {
    if (os_windows_folder(ctx)) {
        return os_variable(ctx, "PROMPT") ? SHELL_CMD : SHELL_POWERSHELL;
    }
    Shell shell = shell_named(os_variable(ctx, "SHELL"));
    return shell == SHELL_UNKNOWN ? SHELL_POSIX : shell;
}

static bool put_script(Operation *op, const Variables *variables, Shell shell) {
    Context *ctx = op->ctx;
    List lines = {0};
    List old_values = {0};
    const char *name;
    json_t *value;
    json_object_foreach (variables->changed, name, value) {
        const char *line = shell_assignment(ctx, shell, name, json_string_value(value));
        if (shell == SHELL_CMD && strlen(line) > LONGEST_CMD_LINE) {
            return fail(ctx, "bad-setting", "use cudnnctl run, or PowerShell", "%s would be longer than cmd can set",
                        name);
        }
        // Git's bash keeps PATH in its own form.
        if (shell == SHELL_POSIX && variables->system == SYSTEM_WINDOWS && str_equal(name, "PATH") &&
            json_is_string(value)) {
            line = str_format(ctx, "export PATH=\"$(/usr/bin/cygpath -p %s)\";",
                              shell_literal(ctx, shell, json_string_value(value)));
        }
        list_add(ctx, &lines, line);
        list_add(ctx, &old_values, os_variable(ctx, name));
    }
    put_text(op->result, "script",
             shell == SHELL_CMD ? batch_file(ctx, lines, old_values, !option(op, "off"))
                                : str_format(ctx, "%s\n", str_join(ctx, lines, "\n")));
    return true;
}

static bool env(Operation *op) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    Variables variables = variables_before_switching(ctx);
    Selection selection = {0};
    Shell shell = option(op, "shell") ? shell_named(option(op, "shell")) : shell_in_use(ctx);
    if (shell == SHELL_UNKNOWN) {
        return fail(ctx, "usage", "the shells are cmd, powershell, bash, zsh and fish", "there is no shell \"%s\"",
                    option(op, "shell"));
    }
    if (!option(op, "off") && !switch_versions(op, machine, &variables, &selection)) {
        return false;
    }
    note_rivals(op, machine, &variables, selection.cudnn.release, program_on_path(machine, "python"));
    put_variables(op, &variables);
    return put_script(op, &variables, shell);
}

cudnnctl_result *cudnnctl_run(const cudnnctl_request *request) {
    return operation_run(request, run);
}

cudnnctl_result *cudnnctl_env(const cudnnctl_request *request) {
    return operation_run(request, env);
}
