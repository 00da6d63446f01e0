#include "verify/children/children.h"

#include "core/catalog/table.h"

static const char *cannot_load(const Survey *survey) {
    return str_format(survey->machine->ctx, _("this program cannot load libraries for %s"),
                      platform_label(survey->target->platform));
}

const char *python_obstacle(const Survey *survey) {
    if (!survey->target->python->interpreter) {
        return _("the environment's interpreter is missing");
    }
    return survey->target->platform.system == survey->machine->platform.system ? NULL : cannot_load(survey);
}

const char *helper_obstacle(const Survey *survey) {
    if (!machine_helper(survey->machine)) {
        return _("no helper program was given");
    }
    return platform_equal(survey->target->platform, survey->machine->platform) ? NULL : cannot_load(survey);
}

List python_arguments(const Survey *survey, const char *script) {
    Context *ctx = survey->machine->ctx;
    List arguments = list_of(ctx, survey->target->python->interpreter);
    // -B leaves the environment as it is. -c searches the current folder first, which must not supply modules.
    list_add(ctx, &arguments, "-Bc");
    list_add(ctx, &arguments,
             str_format(ctx, "import sys\nsys.path[:] = filter(None, sys.path)\n%s", data_text(script)));
    return arguments;
}

List helper_arguments(const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    List arguments = list_of(ctx, survey->machine->helper);
    list_add(ctx, &arguments, CHILD_ARGUMENT);
    list_add(ctx, &arguments, "load");
    return arguments;
}

const char *ending_text(Context *ctx, const ChildReport *child) {
    unsigned status = child->result.status;
    if (child->result.ending != CHILD_CRASHED) {
        return str_format(ctx, _("exit status %u"), status);
    }
    return str_format(ctx, status >= 0x80000000 ? "0x%08X" : _("signal %u"), status);
}

const char *step_text(Context *ctx, const char *step) {
    const char *subject = str_or(str_after(step, "="), "");
    if (str_starts(step, "gpu=")) {
        return _("while loading the driver");
    }
    return str_starts(step, "call=") ? str_format(ctx, _("in %s"), subject)
                                     : str_format(ctx, _("while loading %s"), path_name(subject));
}
