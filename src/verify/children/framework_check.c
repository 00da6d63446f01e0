#include "verify/children/framework_check.h"

#include "core/catalog/libraries.h"
#include "diagnosis/rules/diagnose.h"
#include "verify/children/blame.h"
#include "verify/children/children.h"
#include "verify/children/gpu_run.h"
#include "verify/gpu/reference.h"

// TensorFlow's first import on Windows takes minutes.
enum { FRAMEWORK_TIME_LIMIT = 300 };

typedef struct {
    Context *ctx;
    Survey survey; // with only the frameworks that the child imports
    const char *label;
    Findings *findings;
    ChildReport child;
    Version cudnn; // that the framework reports
    bool as_predicted;
    json_t *details;
} Reading;

static bool is_known(Context *ctx, const Framework *framework) {
    return framework && framework->name && table_find(ctx, "checked_frameworks.tsv", "name", framework->name);
}

List checkable_frameworks(const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    bool any_for_gpu = false;
    EACH (const Framework, framework, survey->frameworks) {
        any_for_gpu |= framework->build == BUILD_GPU;
    }
    List checkable = {0};
    EACH (const Framework, framework, survey->target->python ? survey->frameworks : (List){0}) {
        bool meant = !any_for_gpu || framework->build == BUILD_GPU || framework->build == BUILD_CPU_OVER_GPU;
        list_add(ctx, &checkable, meant && is_known(ctx, framework) ? framework : NULL);
    }
    return checkable;
}

// The framework, after those whose import loads NVIDIA's libraries for it in doctor's prediction.
static List import_order(const Survey *survey, const Framework *framework) {
    Context *ctx = survey->machine->ctx;
    const Prediction *prediction = list_at(predict_runs(survey), 0);
    List suppliers = {0};
    EACH (const Load, load, prediction->process->loads) {
        Family family = library_family(ctx, load_name(load));
        const Framework *first = load->reused ? load_framework(prediction, load->reused) : NULL;
        if (first && load_framework(prediction, load) == framework &&
            list_has(first->on_import, load->reused->action) && (family == FAMILY_CUDNN || family == FAMILY_CUDA)) {
            list_add(ctx, &suppliers, first);
        }
    }
    List order = {0};
    EACH (const Framework, other, survey->frameworks) {
        list_add(ctx, &order, other != framework && list_has(suppliers, other) && is_known(ctx, other) ? other : NULL);
    }
    list_add(ctx, &order, framework);
    return order;
}

// Where doctor expects that file's part: the same file if it can, else the first of that name. NULL for nowhere.
static const char *predicted_path(Machine *machine, const Prediction *prediction, const char *path, bool *same) {
    PartName name = loaded_part(machine->ctx, path_name(path));
    const char *namesake = NULL;
    EACH (const Load, load, prediction->process->modules) {
        PartName other = loaded_part(machine->ctx, load_name(load));
        if (!str_equal(other.part, name.part) || version_conflicts(version_cut(other.version, 1), name.version)) {
            continue;
        }
        *same = path_equal(machine_real_path(machine, load->path), machine_real_path(machine, path));
        if (*same) {
            return load->path;
        }
        namesake = namesake ? namesake : load->path;
    }
    return namesake;
}

// Returns the cuDNN libraries that were in memory.
static List put_loaded(Reading *reading) {
    Context *ctx = reading->ctx;
    const Prediction *prediction = list_at(predict_runs(&reading->survey), 0);
    List paths = {0};
    bool agrees = true;
    EACH (const char, path, child_said(ctx, &reading->child, "file")) {
        if (library_family(ctx, path_name(path)) != FAMILY_CUDNN) {
            continue;
        }
        bool same = false;
        const char *predicted = predicted_path(reading->survey.machine, prediction, path, &same);
        json_t *file = append_object(put_array(reading->details, "loaded"));
        put_text(file, "path", path);
        put_text(file, "predicted", predicted);
        put_flag(file, "as_predicted", same);
        if (agrees && !same) {
            report(reading->findings, FINDING_PREDICTION_DIFFERS, "framework", reading->label, "path", path,
                   "predicted", str_or(predicted, _("no such file")), NULL);
        }
        agrees &= same;
        list_add(ctx, &paths, path);
    }
    uint64_t number = (uint64_t)version_parse(child_last_said(ctx, &reading->child, "number")).part[0];
    if (number) {
        reading->cudnn = version_from_cudnn_number(number);
    }
    reading->as_predicted = paths.count && agrees;
    put_version(ctx, reading->details, "cudnn", reading->cudnn);
    put(reading->details, "as_predicted", paths.count ? json_boolean(agrees) : json_null());
    return paths;
}

// `result` is the GPU's index, "gpu" or "cpu", and the error.
static const Finding *read_result(Reading *reading, const char *result) {
    Context *ctx = reading->ctx;
    List words = str_split(ctx, result, " ");
    const char *gpu = str_format(ctx, "GPU %d", version_parse(result).part[0]);
    json_t *error = json_array_get(json_parse(ctx, str_format(ctx, "[%s]", str_or(list_at(words, 2), ""))), 0);
    double tolerance = error_tolerance(PRECISION_TF32, "WINOGRAD");
    json_t *run = append_object(put_array(reading->details, "runs"));
    put_number(run, "gpu", (uint64_t)version_parse(result).part[0]);
    put_text(run, "ran_on", list_at(words, 1));
    put(run, "error", error ? json_incref(error) : json_null());
    put(run, "tolerance", json_real(tolerance));
    if (!str_equal(list_at(words, 1), "gpu")) {
        const char *because = str_or(child_last_said(ctx, &reading->child, "because"), reading->child.chatter);
        return report(reading->findings, FINDING_FRAMEWORK_FELL_BACK, "framework", reading->label, "gpu", gpu, "words",
                      str_or(because, NULL) ? str_format(ctx, _(", and said: %s"), because) : "", NULL);
    }
    if (!error || json_number_value(error) > tolerance) {
        return report(reading->findings, FINDING_FRAMEWORK_WRONG_RESULT, "framework", reading->label, "gpu", gpu,
                      "wrong", wrong_text(ctx, run), NULL);
    }
    return NULL;
}

static const Finding *read_ending(Reading *reading, int time_limit) {
    Context *ctx = reading->ctx;
    const ChildReport *child = &reading->child;
    const char *doing = str_or(child_last_said(ctx, child, "doing"), _("at the interpreter's start"));
    const char *raised = child_last_said(ctx, child, "raised");
    if (raised) {
        return report(reading->findings, FINDING_FRAMEWORK_FAILED, "framework", reading->label, "doing", doing, "words",
                      raised, NULL);
    }
    if (child_last_said(ctx, child, "done")) {
        return NULL;
    }
    if (child->result.ending == CHILD_TIMED_OUT) {
        return report(reading->findings, FINDING_FRAMEWORK_HUNG, "framework", reading->label, "doing", doing, "seconds",
                      str_format(ctx, "%d", time_limit), NULL);
    }
    return report(reading->findings, FINDING_FRAMEWORK_ABORTED, "framework", reading->label, "doing", doing, "ending",
                  ending_text(ctx, child), "words", str_or(child->chatter, "nothing"), NULL);
}

static Conclusion conclude(Reading *reading, List gpus, int time_limit) {
    Context *ctx = reading->ctx;
    List paths = put_loaded(reading);
    const Finding *seen = NULL;
    EACH (const char, result, child_said(ctx, &reading->child, "result")) {
        const Finding *fault = read_result(reading, result);
        seen = seen ? seen : fault;
    }
    seen = seen ? seen : read_ending(reading, time_limit);
    const char *version = version_text(ctx, reading->cudnn);
    if (!seen && (!version || child_last_said(ctx, &reading->child, "without-cudnn"))) {
        seen = report(reading->findings, FINDING_FRAMEWORK_WITHOUT_CUDNN, "framework", reading->label, NULL);
    }
    const Finding *mixed = adopt_errors(reading->findings, judge_loaded_files(&reading->survey, paths));
    if (seen) {
        Findings diagnosed = diagnose(survey_with_driver(&reading->survey)).findings;
        const Finding *cause = adopt_errors(reading->findings, diagnosed);
        return failed_because(ctx, seen, mixed ? mixed : cause);
    }
    if (mixed) {
        return (Conclusion){GRADE_FAILED, mixed->message};
    }
    return (Conclusion){GRADE_PASSED,
                        str_format(ctx, _("%s convolves on GPU %s with cuDNN %s, from %s that doctor predicts"),
                                   reading->label, str_join(ctx, gpus, ", "), version,
                                   reading->as_predicted ? _("the files") : _("other files than those"))};
}

FrameworkCheck check_framework(const Survey *survey, const Framework *framework, List gpus, Findings *findings) {
    Context *ctx = findings->ctx;
    Reading reading = {.ctx = ctx, .survey = *survey, .label = framework_label(ctx, framework), .findings = findings};
    reading.survey.frameworks = import_order(survey, framework);
    reading.details = json_keep(ctx, json_pack("{ss s[] s[] sn s[] sn}", "label", reading.label, "imported", "runs",
                                               "cudnn", "loaded", "as_predicted"));
    FrameworkCheck check = {{GRADE_SKIPPED, python_obstacle(survey)}, reading.details};
    if (check.conclusion.message) {
        return check;
    }
    Command command = {python_arguments(survey, "python/framework.py"),
                       .time_limit = child_time_limit(ctx, FRAMEWORK_TIME_LIMIT)};
    list_add(ctx, &command.arguments, str_join(ctx, gpus, ","));
    EACH (const Framework, imported, reading.survey.frameworks) {
        list_add(ctx, &command.arguments, imported->name);
        json_array_append_new(put_array(reading.details, "imported"), json_text(imported->label));
    }
    if (child_listen(ctx, &command, &reading.child)) {
        check.conclusion = conclude(&reading, gpus, command.time_limit);
    } else {
        check.conclusion.message = reading.child.obstacle;
    }
    return check;
}
