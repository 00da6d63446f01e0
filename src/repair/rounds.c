#include "repair/rounds.h"

#include "core/os/folders.h"
#include "diagnosis/machine/observation.h"
#include "diagnosis/report.h"
#include "journal/steps/change.h"
#include "places/apply.h"

enum { MOST_RUNS = 10 };

// A warning counts where the report has advised `trace --fix` for it.
static FindingList faults_of(Context *ctx, const Trace *trace) {
    FindingList faults = {0};
    EACH (Finding, finding, trace->diagnosis.findings.items) {
        bool is_advised = finding->severity == SEVERITY_WARNING && finding->repair == REPAIR_TARGET;
        if (finding->severity == SEVERITY_ERROR || is_advised) {
            list_add(ctx, &faults, finding);
        }
    }
    return faults;
}

// The question about the repairs comes next, and makes no sense without this.
static void announce_faults(Context *ctx, const Trace *trace) {
    EACH (const Finding, finding, faults_of(ctx, trace)) {
        ctx_notice(ctx, str_format(ctx, _("The run shows: %s"), finding->message));
    }
}

// Only when nobody else has made a change in between.
static bool join_changes(Operation *op, const char *first_id) {
    Context *ctx = op->ctx;
    const char *second_id = get_text(op->result, "change");
    ChangeList changes = all_changes(ctx);
    if (changes.count >= 2 && str_equal(list_last(changes)->id, second_id) &&
        str_equal(list_at(changes, changes.count - 2)->id, first_id)) {
        Change *first = journal_read_steps(ctx, list_at(changes, changes.count - 2));
        const Change *second = journal_read_steps(ctx, list_last(changes));
        if (change_can_merge(first, second)) {
            put_text(op->result, "change", first_id);
            return change_merge(ctx, first, second);
        }
    }

    add_note(op, str_format(ctx, _("the earlier repairs are change %s, which has to be undone separately"), first_id));
    return true;
}

// Each fix describes only its own.
static void put_in_front(json_t *result, const char *key, json_t *earlier) {
    json_array_extend(earlier, put_array(result, key));
    put(result, key, json_incref(earlier));
}

static json_t *take_array(Context *ctx, json_t *result, const char *key) {
    json_t *array = json_keep(ctx, json_incref(put_array(result, key)));
    put(result, key, json_array());
    return array;
}

// The home is locked only for the repair: the command may be a server, or use cudnnctl itself.
static bool repair_once(Operation *op, const Trace *trace, FixOutcome *outcome) {
    Context *ctx = op->ctx;
    const HeldLock *earlier_locks = ctx->locks;
    const char *earlier_id = str_copy(ctx, get_text(op->result, "change"));
    json_t *earlier_steps = take_array(ctx, op->result, "steps");
    json_t *earlier_downloads = take_array(ctx, op->result, "downloads");

    const Home *home = operation_home(op);
    bool succeeded = home && open_home(op, home) && fix_target(op, home, trace->survey, outcome);
    if (succeeded && outcome->applied && earlier_id) {
        succeeded = join_changes(op, earlier_id);
    }
    if (outcome->rolled_back) {
        put(op->result, "steps", json_array());
        put_text(op->result, "change", earlier_id);
        put_flag(op->result, "rolled_back", true);
        set_changed(op, earlier_id != NULL);
    }

    put_in_front(op->result, "steps", earlier_steps);
    put_in_front(op->result, "downloads", earlier_downloads);
    unlock_folders_since(ctx, earlier_locks);
    if (!succeeded && earlier_id) {
        if (ctx->error.code == ERR_CANCELLED || ctx->error.code == ERR_INTERRUPTED) {
            ctx->error.message = _("stopped before the next repair");
        }
        add_note(op, str_format(ctx, _("the earlier repairs are still in place; to take them back: cudnnctl undo %s"),
                                earlier_id));
    }
    return succeeded;
}

static bool may_run_again(Operation *op, const Rounds *rounds) {
    if (rounds->runs == MOST_RUNS || ctx_is_interrupted(op->ctx)) {
        return false;
    }

    // With its input used up, a command would do other work, and might empty what the first run wrote.
    if (!os_rewind_inputs(rounds->inputs)) {
        add_note(op, _("the command was not run again, since its input is a pipe, which can be read only once; repeat "
                       "what you typed to try the repair, or give the input from a file, with <"));
        return false;
    }
    return option(op, "yes") || ask_user(op, new_question(op, _("Repaired. Run the command again?"))) == 0;
}

static bool got_further(Context *ctx, const Trace *before, const Trace *after) {
    EACH (const Finding, finding, faults_of(ctx, before)) {
        if (!findings_equal_to(&after->diagnosis.findings, finding)) {
            return true;
        }
    }
    return false;
}

static bool end_with(Rounds *rounds, RoundsEnding ending) {
    rounds->ending = ending;
    return true;
}

// The causes that the output suggests repeat the findings' advice.
static void advise_causes_alike(json_t *causes, const Finding *finding) {
    for (size_t i = 0; i < json_array_size(causes); i++) {
        json_t *cause = json_array_get(causes, i);
        if (str_equal(get_text(cause, "code"), code_name(finding->code))) {
            put_text(cause, "fix", finding->fix);
        }
    }
}

// The remaining findings say what stands in the way, and do not advise the same again.
static void end_without_repair(Rounds *rounds, const FixOutcome *outcome) {
    if (outcome->remaining) {
        put(rounds->last->report, "findings", describe_findings(outcome->remaining->items));
        EACH (const Finding, finding, outcome->remaining->items) {
            advise_causes_alike(json_object_get(rounds->last->report, "causes"), finding);
        }
    }
    rounds->ending = ROUNDS_NO_REPAIR;
}

bool repair_in_rounds(Operation *op, const char *program, Rounds *rounds) {
    Context *ctx = op->ctx;
    const Target *target = rounds->last->survey->target;
    while (faults_of(ctx, rounds->last).count) {
        const Trace *before = rounds->last;
        if (!path_equal(str_or(before->survey->target->folder, ""), str_or(target->folder, ""))) {
            return end_with(rounds, ROUNDS_OTHER_TARGET);
        }

        rounds->ending = ROUNDS_NOT_RUN;
        announce_faults(ctx, before);
        FixOutcome outcome = {0};
        if (!ctx_goes_on(ctx) || !repair_once(op, before, &outcome)) {
            if (outcome.rolled_back) {
                end_without_repair(rounds, &outcome);
            }
            return false;
        }

        list_add_all(ctx, &rounds->sentences, outcome.sentences);
        if (!outcome.applied && option(op, "dry-run") && outcome.sentences.count) {
            return true;
        }
        if (!outcome.applied) {
            end_without_repair(rounds, &outcome);
            return true;
        }

        rounds->search_folder = str_or(outcome.search_folder, rounds->search_folder);
        if (!may_run_again(op, rounds)) {
            return true;
        }

        const Trace *after = trace_command(op, program, rounds->search_folder);
        if (!after) {
            return false;
        }
        rounds->last = after;
        rounds->runs++;
        if (command_failed(after->diagnosis.observation) && !command_failed(before->diagnosis.observation)) {
            add_note(op, _("the command succeeded before the repair, probably on the CPU, and fails now that it tries "
                           "the GPU; `cudnnctl undo` takes the repair back"));
        }
        if (!got_further(ctx, before, after)) {
            return end_with(rounds, ROUNDS_NO_FURTHER);
        }
    }

    if (trace_has_problem(rounds->last)) {
        return end_with(rounds, ROUNDS_NO_REPAIR);
    }
    return end_with(rounds, rounds->runs > 1 ? ROUNDS_SUCCEEDED : ROUNDS_NOT_NEEDED);
}
