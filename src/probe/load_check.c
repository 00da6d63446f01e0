#include "probe/load_check.h"

#include "catalog/table.h"
#include "os/child_report.h"
#include "probe/load_script.h"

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

static const char *status_name(Context *ctx, int major, const char *number) {
    const char *name = cell(table_find(ctx, "statuses.tsv", major >= 9 ? "cudnn9" : "cudnn8", number), "name");
    return name ? str_format(ctx, "%s (%s)", name, number) : str_format(ctx, "status %s", number);
}

static void read_call(Reading *reading, const char *function, const char *result) {
    Context *ctx = reading->findings->ctx;
    const CudnnSet *set = reading->set;
    if (str_equal(function, "cudnnGetVersion")) {
        reading->check.number = (uint64_t)version_parse(result).part[0];
        reading->check.version = version_from_cudnn_number(reading->check.number);
        if (!version_agrees(reading->check.version, set->release)) {
            fail_with(reading, report(reading->findings, "reports-other-version", "path", set->front->path, "version",
                                      version_text(ctx, set->release), "result", result, NULL));
        }
    } else if (str_equal(result, "0")) {
        reading->check.checks++;
    } else if (!str_equal(result, "absent")) {
        // The earliest releases of a major lack some checks; the summary counts those that ran.
        fail_with(reading, report(reading->findings, "version-check-failed", "path", set->front->path, "function",
                                  function, "status", status_name(ctx, set->major, result), NULL));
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
            fail_with(reading, report(reading->findings, "loaded-other-file", "path", path, "other", load->path, NULL));
        }
    }
}

static void read_ending(Reading *reading, const ChildReport *child, const char *step, int time_limit) {
    Context *ctx = reading->findings->ctx;
    const char *subject = str_after(step, "=");
    const char *doing = str_starts(step, "call=") ? str_format(ctx, "in %s", subject)
                                                  : str_format(ctx, "while loading %s", path_name(subject));
    const char *path = reading->set->front->path;
    if (child->result.ending == CHILD_TIMED_OUT) {
        fail_with(reading, report(reading->findings, "load-hung", "path", path, "doing", doing, "seconds",
                                  str_format(ctx, "%d", time_limit), NULL));
        return;
    }
    unsigned status = child->result.status;
    const char *crash = str_format(ctx, status >= 0x80000000 ? "0x%08X" : "signal %u", status);
    fail_with(reading, report(reading->findings, "load-aborted", "path", path, "doing", doing, "ending",
                              child->result.ending == CHILD_CRASHED ? crash : str_format(ctx, "exit status %u", status),
                              "words", str_or(child->chatter, "nothing"), NULL));
}

static void read_report(Reading *reading, const ChildReport *child, int time_limit) {
    const char *step = NULL;
    EACH (const Statement, statement, child->statements) {
        const char *subject = str_after(step, "=");
        if (str_equal(statement->key, "step")) {
            step = statement->value;
        } else if (str_equal(statement->key, "failed") && subject && !str_starts(step, "try=")) {
            fail_with(reading,
                      report(reading->findings, "load-failed", "path", subject, "words", statement->value, NULL));
        } else if (str_equal(statement->key, "result") && str_starts(step, "call=")) {
            read_call(reading, subject, statement->value);
        } else if (str_equal(statement->key, "result") && str_starts(step, "where=")) {
            read_place(reading, subject, statement->value);
        }
    }
    Context *ctx = reading->findings->ctx;
    if (!str_after(step, "=")) {
        reading->check.skipped =
            str_format(ctx, "the child process ended before it began: %s", str_or(child->chatter, "it said nothing"));
    } else if (!child_last_said(ctx, child, "done") && !reading->failed) {
        read_ending(reading, child, step, time_limit);
    }
}

static List child_arguments(const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    const Python *python = survey->target->python;
    const char *program = python ? python->interpreter : survey->machine->helper;
    List arguments = list_of(ctx, program);
    if (!program) {
        return arguments;
    }
    // -B leaves the environment as it is. -c searches the current folder first, which must not supply ctypes.
    list_add(ctx, &arguments, python ? "-Bc" : CHILD_ARGUMENT);
    list_add(ctx, &arguments,
             python
                 ? str_format(ctx, "import sys\nsys.path[:] = filter(None, sys.path)\n%s", data_text("python/probe.py"))
                 : "load");
    return arguments;
}

LoadCheck check_load(const Survey *survey, const Prediction *prediction, const CudnnSet *set, Findings *findings) {
    Context *ctx = survey->machine->ctx;
    const Target *target = survey->target;
    Reading reading = {.survey = survey, .set = set, .findings = findings};
    reading.check.method =
        target->python ? "in the target's own interpreter" : "in a child process that emulates the target's search";
    if (needs_parts_opened(survey, set)) {
        reading.check.method =
            str_format(ctx, "%s; with no driver, its parts had to be opened first", reading.check.method);
    }
    Command command = {child_arguments(survey), load_variables(survey, prediction),
                       child_time_limit(ctx, LOAD_TIME_LIMIT)};
    ChildReport child;
    if (!command.arguments.count) {
        reading.check.skipped =
            target->python ? "the environment's interpreter is missing" : "no helper program was given";
    } else if (target->platform.system != survey->machine->platform.system ||
               (!target->python && target->platform.arch != survey->machine->platform.arch)) {
        reading.check.skipped =
            str_format(ctx, "this program cannot load libraries for %s", platform_label(target->platform));
    } else {
        list_add_all(ctx, &command.arguments, load_script(survey, prediction, set));
        if (child_listen(ctx, &command, &child)) {
            read_report(&reading, &child, command.time_limit);
        } else {
            reading.check.skipped = ctx_take_error(ctx).message;
        }
    }
    reading.check.passed = !reading.failed && !reading.check.skipped;
    return reading.check;
}
