#include "core/base/shell.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/survey/toolkits.h"
#include "project/batch_file.h"
#include "project/switch_shell.h"

#include <string.h>

enum { LONGEST_CMD_LINE = 8100 };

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
            return fail(ctx, ERR_BAD_SETTING, _("use cudnnctl run, or PowerShell"),
                        _("%s would be longer than cmd can set"), name);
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
        return fail(ctx, ERR_USAGE, _("the shells are cmd, powershell, bash, zsh and fish"),
                    _("there is no shell \"%s\""), option(op, "shell"));
    }
    if (!option(op, "off")) {
        if (!choose_versions(op, &variables, &selection)) {
            return false;
        }
        switch_versions(op, machine, &variables, &selection, program_on_path(machine, "python"), false);
    }
    put_variables(op, &variables);
    return put_script(op, &variables, shell);
}

cudnnctl_result *cudnnctl_env(const cudnnctl_request *request) {
    return operation_run(request, "env", env);
}
