#include "verify/children/load_check.h"

#include "verify/children/children.h"
#include "verify/children/load_script.h"
#include "verify/gpu/statuses.h"

// Loading a gigabyte of DLLs past a virus scanner is slow.
enum { LOAD_TIME_LIMIT = 120 };

typedef struct {
    const Survey *survey;
    const CudnnSet *set;
    Findings *findings;
    LoadCheck check;
    bool failed;
} Reading;

static void fail_with(Reading *reading, Finding *finding) {
    finding->scope = SCOPE_BELOW_CUDNN;
    reading->failed = true;
}

static void read_call(Reading *reading, const char *function, const char *result) {
    Context *ctx = reading->findings->ctx;
    const CudnnSet *set = reading->set;
    if (str_equal(function, "cudnnGetVersion")) {
        reading->check.number = (uint64_t)version_parse(result).part[0];
        reading->check.version = version_from_cudnn_number(reading->check.number);
        if (!version_agrees(reading->check.version, set->release)) {
            fail_with(reading, report(reading->findings, FINDING_REPORTS_OTHER_VERSION, "path", set->front->path,
                                      "version", version_text(ctx, set->release), "result", result, NULL));
        }
    } else if (str_equal(result, "0")) {
        reading->check.checks++;
    } else if (!str_equal(result, "absent")) {
        // The earliest releases of a major lack some checks; the summary counts those that ran.
        fail_with(reading, report(reading->findings, FINDING_VERSION_CHECK_FAILED, "path", set->front->path, "function",
                                  function, "status",
                                  status_text(ctx, function, set->major, version_parse(result).part[0]), NULL));
    }
}

static void read_place(Reading *reading, const char *name, const char *path) {
    Machine *machine = reading->survey->machine;
    List loads = list_of(machine->ctx, reading->set->front);
    list_add_all(machine->ctx, &loads, reading->set->parts);
    EACH (const Load, load, *path ? loads : (List){0}) {
        if (!str_equal(load_name(load), name)) {
            continue;
        }
        LoadedFile *file = NEW(machine->ctx, LoadedFile);
        bool as_predicted = path_equal(machine_real_path(machine, path), machine_real_path(machine, load->path));
        *file = (LoadedFile){name, path, as_predicted ? NULL : load->path};
        list_add(machine->ctx, &reading->check.files, file);
        if (!as_predicted && version_conflicts(cudnn_file_version(machine, path), reading->set->release)) {
            fail_with(reading,
                      report(reading->findings, FINDING_LOADED_OTHER_FILE, "path", path, "other", load->path, NULL));
        }
    }
}

static void read_ending(Reading *reading, const ChildReport *child, int time_limit) {
    Context *ctx = reading->findings->ctx;
    const char *doing = step_text(ctx, child_last_said(ctx, child, "step"));
    const char *path = reading->set->front->path;
    if (child->result.ending == CHILD_TIMED_OUT) {
        fail_with(reading, report(reading->findings, FINDING_LOAD_HUNG, "path", path, "doing", doing, "seconds",
                                  str_format(ctx, "%d", time_limit), NULL));
        return;
    }
    fail_with(reading, report(reading->findings, FINDING_LOAD_ABORTED, "path", path, "doing", doing, "ending",
                              ending_text(ctx, child), "words", str_or(child->chatter, "nothing"), NULL));
}

static void read_steps(Reading *reading, const ChildReport *child) {
    const char *step = NULL;
    EACH (const Statement, statement, child->statements) {
        const char *subject = str_after(step, "=");
        if (str_equal(statement->key, "step")) {
            step = statement->value;
        } else if (str_equal(statement->key, "failed") && subject && !str_starts(step, "try=")) {
            fail_with(reading,
                      report(reading->findings, FINDING_LOAD_FAILED, "path", subject, "words", statement->value, NULL));
        } else if (str_equal(statement->key, "result") && str_starts(step, "call=")) {
            read_call(reading, subject, statement->value);
        } else if (str_equal(statement->key, "result") && str_starts(step, "where=")) {
            read_place(reading, subject, statement->value);
        }
    }
}

LoadCheck read_loads(const Subject *subject, const ChildReport *child, Findings *findings) {
    Reading reading = {.survey = subject->survey, .set = subject->set, .findings = findings};
    read_steps(&reading, child);
    reading.check.passed = !reading.failed;
    return reading.check;
}

static void read_report(Reading *reading, const ChildReport *child, int time_limit) {
    Context *ctx = reading->findings->ctx;
    read_steps(reading, child);
    if (!child_last_said(ctx, child, "step")) {
        reading->check.skipped = str_format(ctx, _("the child process ended before it began: %s"),
                                            str_or(child->chatter, _("it said nothing")));
    } else if (!child_last_said(ctx, child, "done") && !reading->failed) {
        read_ending(reading, child, time_limit);
    }
}

LoadCheck check_load(const Survey *survey, const Prediction *prediction, const CudnnSet *set, Findings *findings) {
    Context *ctx = survey->machine->ctx;
    bool in_python = survey->target->python != NULL;
    const char *obstacle = in_python ? python_obstacle(survey) : helper_obstacle(survey);
    if (obstacle) {
        return (LoadCheck){.skipped = obstacle};
    }

    Subject subject = {survey, prediction, set};
    Command command = {.time_limit = child_time_limit(ctx, LOAD_TIME_LIMIT)};
    if (in_python) {
        command.arguments = python_arguments(survey, "python/probe.py");
    } else {
        command.arguments = helper_arguments(survey);
        command.variables = helper_variables(&subject);
    }
    list_add_all(ctx, &command.arguments, load_script(&subject));
    ChildReport child;
    if (!child_listen(ctx, &command, &child)) {
        return (LoadCheck){.skipped = child.obstacle};
    }

    Reading reading = {.survey = survey, .set = set, .findings = findings};
    child_check_memory(ctx, &child);
    read_report(&reading, &child, command.time_limit);
    reading.check.passed = !reading.failed && !reading.check.skipped;
    reading.check.method =
        in_python ? _("in the target's own interpreter") : _("in a child process that emulates the target's search");
    if (needs_parts_opened(survey, set)) {
        reading.check.method =
            str_format(ctx, _("%s; with no driver, its parts had to be opened first"), reading.check.method);
    }
    return reading.check;
}
