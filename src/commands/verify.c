#include "commands/check_options.h"
#include "diagnosis/report.h"
#include "project/build_search.h"
#include "project/link_check.h"
#include "verify/children/framework_check.h"
#include "verify/children/gpu_run.h"

// Without --up-to, LAYER_COUNT.
static bool layer_option(Operation *op, Layer *layer) {
    const char *name = option(op, "up-to");
    *layer = LAYER_FILES;
    while (*layer < LAYER_COUNT && !str_equal_fold(layer_names[*layer], name)) {
        ++*layer;
    }
    return !name || *layer < LAYER_COUNT ||
           fail(op->ctx, ERR_USAGE, _("the layers are files, load, compute, train and framework"),
                _("there is no layer \"%s\""), name);
}

static void add_link_layer(Operation *op, Machine *machine, const char *front) {
    BuildSettings settings;
    LinkCheck check = {0};
    if (find_build_settings(op, front, &settings)) {
        check = check_link(machine, &settings);
    } else {
        Error error = ctx_take_error(op->ctx);
        check.message = str_format(op->ctx, "%s; %s", error.message, error.hint);
    }
    json_t *layer = append_object(put_array(op->result, "layers"));
    const char *otherwise = check.skipped ? "skipped" : "failed";
    put_text(layer, "name", "link");
    put_text(layer, "status", check.passed ? "passed" : otherwise);
    put_text(layer, "message", check.message);
    if (!check.passed) {
        raise_status(op, check.skipped ? CUDNNCTL_NOT_CHECKED : CUDNNCTL_PROBLEM);
    }
}

static bool verify(Operation *op) {
    Machine *machine = operation_machine(op);
    Verification verification = {0};
    if (!layer_option(op, &verification.last_layer) || !gpu_option(op, &verification)) {
        return false;
    }
    const Target *target = tried_target(op, machine, &verification);
    if (!target) {
        return false;
    }
    if (verification.last_layer == LAYER_COUNT) {
        bool has_framework = checkable_frameworks(survey_take(machine, target, false)).count > 0;
        verification.last_layer = has_framework ? LAYER_FRAMEWORK : LAYER_TRAIN;
    }
    put(op->result, "target", describe_target(op->ctx, target));
    Checks checks = verify_target(machine, target, verification);
    put_verified(op->result, &checks);
    raise_status(op, status_of_grade(checks_grade(&checks)));
    if (!check_gpu_exists(op->ctx, verification.gpu, checks.gpu_count)) {
        return false;
    }
    if (option(op, "link")) {
        add_link_layer(op, machine, checks.cudnn.path);
    }
    return true;
}

cudnnctl_result *cudnnctl_verify(const cudnnctl_request *request) {
    return operation_run(request, "verify", verify);
}
