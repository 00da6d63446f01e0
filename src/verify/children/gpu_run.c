#include "verify/children/gpu_run.h"

#include "diagnosis/rules/diagnose.h"
#include "verify/children/blame.h"
#include "verify/children/children.h"
#include "verify/children/load_script.h"
#include "verify/gpu/statuses.h"

enum { OLDEST_MAJOR = 7, NEWEST_MAJOR = 9 };

// With these on, the libraries' logs would drown the child's report and slow every call.
#define LOGGING_OFF "CUDNN_LOGLEVEL_DBG=0 CUDNN_LOGINFO_DBG=0 CUBLAS_LOGINFO_DBG=0"

json_t *run_said(Context *ctx, const GpuRun *run, const char *key) {
    return json_parse(ctx, child_last_said(ctx, &run->child, key));
}

const char *wrong_text(Context *ctx, const json_t *check) {
    const json_t *error = json_object_get(check, "error");
    if (!json_is_number(error)) {
        return _("leaves elements unwritten, or gives values that are not numbers");
    }
    return str_format(ctx, _("differs from the CPU's result by %.3g%% of its largest value, where %.3g%% is allowed"),
                      json_number_value(error) * 100, json_number_value(json_object_get(check, "tolerance")) * 100);
}

static const char *cudnn_obstacle(Context *ctx, const CudnnSet *set) {
    if (set->major < OLDEST_MAJOR || set->major > NEWEST_MAJOR) {
        return str_format(ctx, _("cudnnctl knows the calls of cuDNN %d to %d, and this is %d"), OLDEST_MAJOR,
                          NEWEST_MAJOR, set->major);
    }
    return NULL;
}

// What a child had announced last.
typedef struct {
    const char *step;
    const char *function;  // NULL when the step has called none yet
    const char *algorithm; // the one that `function` was to use, or NULL
} Activity;

static Activity last_activity(const ChildReport *child) {
    Activity activity = {0};
    const char *trying = NULL;
    EACH (const Statement, statement, child->statements) {
        if (str_equal(statement->key, "step")) {
            activity = (Activity){.step = statement->value};
        } else if (str_equal(statement->key, "calling")) {
            activity.function = statement->value;
            activity.algorithm = trying;
        } else if (str_equal(statement->key, "trying")) {
            trying = str_or(statement->value, NULL);
        }
    }
    return activity;
}

static const char *call_text(Context *ctx, Activity activity) {
    if (activity.algorithm) {
        return str_format(ctx, _("%s with %s"), activity.function, activity.algorithm);
    }
    return activity.function;
}

static const char *doing_text(Context *ctx, Activity activity) {
    if (activity.function) {
        return str_format(ctx, _("in %s"), call_text(ctx, activity));
    }
    return step_text(ctx, activity.step);
}

// FINDING_NONE when the status says nothing particular.
static FindingId finding_for_status(const Subject *subject, const json_t *refusal) {
    return finding_named(status_finding(subject->survey->machine->ctx, get_text(refusal, "function"),
                                        subject->set->major, (int)get_number(refusal, "status")));
}

static const char *refusal_text(const Subject *subject, const GpuRun *run, const json_t *refusal) {
    Context *ctx = subject->survey->machine->ctx;
    const char *function = get_text(refusal, "function");
    const char *status = status_text(ctx, function, subject->set->major, (int)get_number(refusal, "status"));
    const char *words = str_or(get_text(refusal, "words"), NULL);

    // The GPU works in the background, so a failure may show only in a later call.
    Activity activity = last_activity(&run->child);
    const char *call = call_text(ctx, activity);
    if (!str_starts(activity.function, function)) {
        call = str_format(ctx, _("%s, after the work %s,"), function, doing_text(ctx, activity));
    }
    return str_format(ctx, _("%s%s gives %s%s"), run->gpu ? str_format(ctx, _("on %s, "), run->label) : "", call,
                      status, words ? str_format(ctx, _(", and says \"%s\""), words) : "");
}

static const Finding *report_refusal(const Subject *subject, const GpuRun *run, const json_t *refusal,
                                     Findings *findings) {
    Context *ctx = findings->ctx;
    const char *memory = _("the driver does not say how much memory is free");
    uint64_t total = get_number(refusal, "memory_total");
    if (total) {
        memory = str_format(ctx, _("%s of %s are free"), str_size(ctx, get_number(refusal, "memory_free")),
                            str_size(ctx, total));
    }

    FindingId id = finding_for_status(subject, refusal);
    if (id == FINDING_NONE || id == FINDING_NO_GPU) {
        id = str_equal(get_text(refusal, "function"), "cuInit") ? FINDING_DRIVER_NOT_STARTING : FINDING_GPU_CALL_FAILED;
    }
    return report(findings, id, "failure", refusal_text(subject, run, refusal), "memory", memory, NULL);
}

static const char *losses_text(Context *ctx, const json_t *losses) {
    List texts = {0};
    for (size_t i = 0; i < json_array_size(losses); i++) {
        list_add(ctx, &texts, str_format(ctx, "%.4g", json_number_value(json_array_get(losses, i))));
    }
    return str_join(ctx, texts, ", ");
}

// Why the child stopped early.
static const Finding *report_stop(const Subject *subject, const GpuRun *run, int time_limit, Findings *findings) {
    Context *ctx = findings->ctx;
    const char *doing = doing_text(ctx, last_activity(&run->child));
    const json_t *refusal = run_said(ctx, run, "refused");
    const json_t *wrong = run_said(ctx, run, "wrong");
    const json_t *losses = run_said(ctx, run, "not-learning");
    const char *absent = get_text(run_said(ctx, run, "absent"), "function");
    const char *offers_none = get_text(run_said(ctx, run, "no-algorithm"), "function");
    if (refusal) {
        return report_refusal(subject, run, refusal, findings);
    }
    if (wrong) {
        return report(findings, FINDING_GPU_WRONG_RESULT, "gpu", run->label, "what", _(get_text(wrong, "name")),
                      "wrong", wrong_text(ctx, wrong), NULL);
    }
    if (losses) {
        return report(findings, FINDING_GPU_NOT_LEARNING, "gpu", run->label, "losses", losses_text(ctx, losses), NULL);
    }
    if (absent) {
        return report(findings,
                      str_match(absent, "cudnn*|cublas*") ? FINDING_LIBRARY_LACKS_FUNCTION
                                                          : FINDING_DRIVER_LACKS_FUNCTION,
                      "function", absent, NULL);
    }
    if (offers_none) {
        return report(findings, FINDING_GPU_NO_ALGORITHM, "gpu", run->label, "function", offers_none, NULL);
    }
    if (child_last_said(ctx, &run->child, "out-of-memory")) {
        return report(findings, FINDING_HOST_OUT_OF_MEMORY, "doing", doing, NULL);
    }
    if (run->child.result.ending == CHILD_TIMED_OUT) {
        return report(findings, FINDING_GPU_HUNG, "gpu", run->label, "doing", doing, "seconds",
                      str_format(ctx, "%d", time_limit), NULL);
    }
    return report(findings, FINDING_GPU_ABORTED, "gpu", run->label, "doing", doing, "ending",
                  ending_text(ctx, &run->child), "words", str_or(run->child.chatter, "nothing"), NULL);
}

static bool lacks_gpu(const Subject *subject, const GpuRun *run) {
    Context *ctx = subject->survey->machine->ctx;
    const json_t *refusal = run_said(ctx, run, "refused");
    if (refusal) {
        return finding_for_status(subject, refusal) == FINDING_NO_GPU;
    }
    return run_said(ctx, run, "no-driver") || str_equal(child_last_said(ctx, &run->child, "count"), "0");
}

// Having no GPU is no fault of cuDNN, but having one that the target cannot reach is a failure.
static Conclusion conclude_without_gpu(const Subject *subject, const GpuRun *run, Findings *findings) {
    Context *ctx = findings->ctx;
    Machine *machine = subject->survey->machine;
    const json_t *no_driver = run_said(ctx, run, "no-driver");
    if (!no_driver) {
        const char *visible = machine_variable(machine, "CUDA_VISIBLE_DEVICES");
        const char *hidden = visible ? str_format(ctx, _("; CUDA_VISIBLE_DEVICES is %s"), visible) : "";
        return (Conclusion){GRADE_SKIPPED, report(findings, FINDING_NO_GPU, "hidden", hidden, NULL)->message};
    }
    const Finding *cause = adopt_driver_errors(findings, subject->survey);
    if (!cause && survey_driver(machine).state == DRIVER_WORKING) {
        cause = report(findings, FINDING_DRIVER_NOT_LOADING, "words", get_text(no_driver, "words"), NULL);
    }
    return cause ? (Conclusion){GRADE_FAILED, cause->message}
                 : (Conclusion){GRADE_SKIPPED, report(findings, FINDING_NO_DRIVER, NULL)->message};
}

static void read_gpu(Context *ctx, GpuRun *run, int index) {
    run->count = version_parse(child_last_said(ctx, &run->child, "count")).part[0];
    EACH (const char, text, child_said(ctx, &run->child, "gpu")) {
        if (!run->gpu) {
            run->gpu = json_keep(ctx, json_pack("{si sn sn sn sn}", "index", index, "name", "capability", "memory_free",
                                                "memory_total"));
        }
        json_object_update(run->gpu, json_parse(ctx, text));
    }
    const char *name = get_text(run->gpu, "name");
    run->label = name ? str_format(ctx, "GPU %d (%s)", index, name) : str_format(ctx, "GPU %d", index);
}

static Conclusion conclude(const Subject *subject, const GpuRun *run, int time_limit, Findings *findings) {
    Context *ctx = findings->ctx;
    if (!child_last_said(ctx, &run->child, "step")) {
        return (Conclusion){GRADE_SKIPPED, str_format(ctx, _("the child process ended before it began: %s"),
                                                      str_or(run->child.chatter, _("it said nothing")))};
    }
    if (lacks_gpu(subject, run)) {
        return conclude_without_gpu(subject, run, findings);
    }
    const Finding *seen = NULL;
    Findings loading = findings_for(subject->survey);
    if (!read_loads(subject, &run->child, &loading).passed) {
        seen = adopt_errors(findings, loading);
    } else if (!child_last_said(ctx, &run->child, "done")) {
        seen = report_stop(subject, run, time_limit, findings);
    }
    if (!seen) {
        return (Conclusion){GRADE_PASSED, NULL};
    }
    bool explains_itself = seen->code == CODE_GPU_OUT_OF_MEMORY || seen->code == CODE_HOST_OUT_OF_MEMORY ||
                           seen->code == CODE_GPU_UNAVAILABLE;
    return failed_because(ctx, seen, explains_itself ? NULL : adopt_cudnn_errors(findings, subject));
}

static const char *no_such_gpu_text(Context *ctx, int index, int count) {
    return str_format(ctx, _("there is no GPU %d: this computer has %d"), index, count);
}

bool check_gpu_exists(Context *ctx, int index, int count) {
    if (count && index >= count) {
        return fail(ctx, ERR_NO_SUCH_GPU, _("GPUs are counted from 0, among those that CUDA_VISIBLE_DEVICES leaves"),
                    "%s", no_such_gpu_text(ctx, index, count));
    }
    return true;
}

GpuRun run_on_gpu(const Subject *subject, int index, List work, int usual_time_limit, Findings *findings) {
    Context *ctx = findings->ctx;
    GpuRun run = {
        .conclusion = {GRADE_SKIPPED, str_or(helper_obstacle(subject->survey), cudnn_obstacle(ctx, subject->set))}};
    if (run.conclusion.message) {
        return run;
    }
    Command command = {helper_arguments(subject->survey), helper_variables(subject),
                       child_time_limit(ctx, usual_time_limit)};
    list_add_all(ctx, &command.arguments, gpu_script(subject, index, work));
    list_add_all(ctx, &command.variables, str_split(ctx, LOGGING_OFF, " "));
    if (!child_listen(ctx, &command, &run.child)) {
        run.conclusion.message = run.child.obstacle;
        return run;
    }
    read_gpu(ctx, &run, index);
    if (run.count && index >= run.count) {
        run.conclusion.message = no_such_gpu_text(ctx, index, run.count);
    } else {
        run.conclusion = conclude(subject, &run, command.time_limit, findings);
    }
    return run;
}
