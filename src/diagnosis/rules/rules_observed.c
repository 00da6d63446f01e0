// What only a real run can show: a failure that the files do not explain, and a program that goes on without the GPU.
#include "diagnosis/machine/observation.h"
#include "diagnosis/rules/probes.h"
#include "diagnosis/rules/rules.h"

enum { LAST_PLAIN_ERROR = 0xFFFF }; // a higher one is an exception's code, which is looked up in hexadecimal

static void report_refusal(Judge *judge, const Load *load) {
    const char *path = str_or(load->path, load->name);
    unsigned error = load->action->seen->error;
    Finding *finding;
    if (error) {
        finding = report(judge->findings, FINDING_LOAD_REFUSED_BY_WINDOWS, "path", path, "error",
                         str_format(judge->ctx, error > LAST_PLAIN_ERROR ? "0x%X" : "%u", error), NULL);
    } else {
        finding = report(judge->findings, FINDING_LOAD_REFUSED, "path", path, NULL);
    }
    str_add_once(judge->ctx, &finding->libraries, load_name(load));
}

// The first of its failures that is not for lack of a driver, or NULL.
static const Load *failure_beyond_driver(Context *ctx, const Load *load) {
    EACH (const Load, root, load_root_failures(ctx, load)) {
        if (library_family(ctx, load_name(root)) != FAMILY_DRIVER) {
            return root;
        }
    }
    return NULL;
}

static void judge_fall_back(Judge *judge, LoadList failed) {
    if (!failed.count || findings_have(judge->findings, CODE_FRAMEWORK_FELL_BACK)) {
        return;
    }

    EACH (const Load, load, failed) {
        if (failure_beyond_driver(judge->ctx, load)) {
            report(judge->findings, FINDING_FELL_BACK_TO_CPU, "name", load_name(load), NULL);
            return;
        }
    }
    report(judge->findings, FINDING_FELL_BACK_WITHOUT_DRIVER, "name", driver_library_name(judge->system), NULL);
}

// A command that succeeded did not suffer from a file that it never asked for.
static void soften_unseen_errors(const Judge *judge) {
    StringList seen = {0};
    StringList unseen = {0};
    EACH (const Load, load, judge->run->process->loads) {
        if (!load->reused) {
            list_add(judge->ctx, load_was_seen(load) ? &seen : &unseen, load->path);
        }
    }

    EACH (Finding, finding, judge->findings->items) {
        EACH (const char, path, finding->paths) {
            if (finding->severity == SEVERITY_ERROR && path_in(unseen, path) && !path_in(seen, path)) {
                finding->severity = SEVERITY_WARNING;
            }
        }
    }
}

void judge_observed(Judge *judge, const Observation *observation) {
    LoadList failed = {0};
    EACH (const Load, load, judge->run->process->loads) {
        if (!load_was_seen(load) || load->importer || load->outcome == LOAD_DONE || !load_matters(load)) {
            continue;
        }

        if (load->outcome == LOAD_REFUSED) {
            report_refusal(judge, load);
        }
        list_add(judge->ctx, &failed, load);
    }

    const SeenProcess *process = judge->run->process->launch->seen;
    if (process && !process_failed(observation, process)) {
        judge_fall_back(judge, failed);
    }
    if (!command_failed(observation)) {
        soften_unseen_errors(judge);
    }
}

void add_observation_gaps(const Observation *observation, Findings *findings) {
    Context *ctx = findings->ctx;
    const char *why = _("it could not be watched: it may be static or setuid, or have been started with an emptied "
                        "environment");
    if (findings->system == SYSTEM_WINDOWS) {
        why = _("it could not be watched, since this computer does not allow debugging it");
    }
    EACH (const char, program, observation->unwatched) {
        add_unchecked(ctx, &findings->unchecked, (Unchecked){.what = program, .why = why});
    }

    EACH (const SeenProcess, process, observation->processes) {
        if (process->shows_only_files && process == list_last(observation->processes)) {
            why = _("it is not an x64 program on an x64 processor, so libraries that failed to load were not seen");
            add_unchecked(ctx, &findings->unchecked, (Unchecked){.what = process->program, .why = why});
        }
    }

    if (observation->is_cut_short) {
        why = _("the command loaded so many libraries that only some were recorded");
        add_unchecked(ctx, &findings->unchecked, (Unchecked){.what = _("the end of the run"), .why = why});
    }
    if (observation->left_running) {
        why = _("it was still running when the watching ended");
        add_unchecked(ctx, &findings->unchecked, (Unchecked){.what = _("what the command started"), .why = why});
    }
}
