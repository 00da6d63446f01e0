#include "places/apply.h"

#include "core/os/access.h"
#include "core/os/owners.h"
#include "core/os/process.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "journal/records/describe.h"
#include "journal/steps/change.h"

enum { FINGERPRINT_DIGITS = 32 };

const Home *operation_home(Operation *op) {
    bool machine_wide = option(op, "machine-journal") || (option(op, "machine") && os_is_administrator());
    const Home *home = machine_wide ? machine_home(op->ctx) : user_home(op->ctx);
    if (!home) {
        fail(op->ctx, ERR_NO_HOME, _("set CUDNNCTL_HOME to a folder for the store"), _("this user has no home folder"));
    }
    return home;
}

bool open_home(Operation *op, const Home *home) {
    Recovery recovery = {0};
    Settling settling = option(op, "keep-changed") ? SETTLE_KEEPING_CHANGED : SETTLE_ALL;
    bool opened =
        home && (option(op, "dry-run") ||
                 change_open_home(op->ctx, home, option(op, "forget") ? SETTLE_NOTHING : settling, &recovery));
    EACH (const char, sentence, recovery.settled) {
        add_note(op, sentence);
    }
    EACH (const char, sentence, recovery.waiting) {
        add_note(op, sentence);
    }
    op->left_unsettled |= recovery.failed;
    set_changed(op, recovery.settled.count || op->changed);
    put_flag(op->result, "dry_run", option(op, "dry-run") != NULL);
    return opened;
}

// An administrator's own home may be open to their unelevated programs. A change to a folder that is closed to those
// is recorded in the machine's journal instead, once the store has had its part.
static bool apply(Operation *op, const Home *home, Change *change) {
    Context *ctx = op->ctx;
    if (home->machine_wide || !change->target || !os_is_administrator() ||
        os_writers(ctx, home->folder, false) == WRITERS_ADMINISTRATORS || !is_guarded(ctx, change->target)) {
        return change_apply(ctx, home, change, &op->left_unsettled);
    }
    Change storing = {.summary = RECORDED(str_format(ctx, _("stored the files for \"%s\""), change->target))};
    while (change->steps.count && step_is_tree(change->steps.items[0])) {
        list_add(ctx, &storing.steps, change->steps.items[0]);
        change->steps = list_without(ctx, change->steps, 0);
    }
    if (storing.steps.count && !change_apply(ctx, home, &storing, &op->left_unsettled)) {
        return false;
    }
    change->id = storing.id;
    return !change->steps.count ||
           (open_home(op, machine_home(ctx)) && change_apply(ctx, machine_home(ctx), change, &op->left_unsettled));
}

static bool confirm_displacing(Operation *op, const Plan *plan) {
    size_t count = plan_displaced_count(plan);
    json_t *question = new_question(op, _("Go ahead? `cudnnctl undo` can take it back."));
    put(question, "steps", describe_steps(plan->change.steps, FORWARDS));
    put(question, "notes", json_texts(plan->warnings));
    const Step *only = plan->change.steps.count == 1 ? plan->change.steps.items[0] : NULL;
    const char *message =
        only ? str_format(op->ctx, _("this would replace or remove \"%s\", and there is no terminal to ask on"),
                          only->path)
             : str_format(op->ctx,
                          P_("this would replace or remove %zu existing item, and there is no terminal to ask on",
                             "this would replace or remove %zu existing items, and there is no terminal to ask on",
                             count),
                          count);
    return !count ||
           confirm(op, question, (Error){ERR_NEEDS_CONFIRMATION, message, _("add --yes; --dry-run shows the plan")});
}

bool carry_out(Operation *op, const Home *home, Plan *plan, bool already_confirmed) {
    Context *ctx = op->ctx;
    bool applies = plan->change.steps.count && !option(op, "dry-run");
    if (!plan_receipts(plan) || !change_check(ctx, home, &plan->change) ||
        (applies && !((already_confirmed || confirm_displacing(op, plan)) && apply(op, home, &plan->change)))) {
        return false;
    }
    EACH (const char, note, plan->notes) {
        add_note(op, note);
    }
    put(op->result, "steps", describe_steps(plan->change.steps, FORWARDS));
    if (applies) {
        set_changed(op, true);
        put_text(op->result, "change", plan->change.id);
    }
    return true;
}

static List elevated_arguments(Operation *op, List arguments) {
    List whole = list_of(op->ctx, operation_machine(op)->helper);
    if (!whole.count) {
        whole = list_of(op->ctx, "cudnnctl");
    }
    list_add_all(op->ctx, &whole, arguments);
    list_add(op->ctx, &whole, "--machine-journal");
    list_add(op->ctx, &whole, "--yes");
    return whole;
}

static const char *elevated_command(Operation *op, List arguments) {
    System system = os_platform().system;
    List words = list_of(op->ctx, system == SYSTEM_WINDOWS ? NULL : "sudo");
    EACH (const char, argument, elevated_arguments(op, arguments)) {
        list_add(op->ctx, &words, shell_quote(op->ctx, system, argument));
    }
    return str_join(op->ctx, words, " ");
}

List from_store_arguments(Context *ctx, const Home *home, const Release *release) {
    List arguments = list_of(ctx, "--from-store");
    list_add(ctx, &arguments, home->folder);
    list_add(ctx, &arguments, "--fingerprint");
    list_add(ctx, &arguments, str_slice(ctx, release_fingerprint(ctx, release), FINGERPRINT_DIGITS));
    return arguments;
}

bool offer_elevation(Operation *op, const char *folder, List arguments, const char *before, const char *alternative) {
    Context *ctx = op->ctx;
    const char *command = elevated_command(op, arguments);
    const char *problem =
        str_format(ctx, _("no permission to write to \"%s\": that needs administrator rights"), folder);
    const char *where =
        os_platform().system == SYSTEM_WINDOWS ? _(", in a terminal that was started as administrator") : "";
    const char *otherwise = alternative ? str_format(ctx, "\n%s", alternative) : "";
    put_text(op->result, "elevated_command", command);
    json_t *question = new_question(op, _("Run that step as administrator?"));
    json_array_append_new(put_array(question, "notes"),
                          json_text(str_format(ctx, _("%s. The step is:\n  %s%s"), problem, command, otherwise)));
    if (can_ask(op) && !option(op, "dry-run") && (option(op, "yes") || ask_user(op, question) == 0)) {
        return true;
    }
    return fail(ctx, ERR_NO_PERMISSION,
                str_format(ctx, _("run%s:\n%s  %s%s"), where, before ? str_format(ctx, "  %s\n", before) : "", command,
                           otherwise),
                "%s", problem);
}

static bool fail_elevated(Operation *op, List arguments, const ChildResult *child) {
    Context *ctx = op->ctx;
    const json_t *report = json_parse(ctx, child->output);
    EACH (const char, note, get_texts(ctx, report, "notes")) {
        add_note(op, note);
    }
    if (get_flag(report, "changed")) {
        set_changed(op, true);
    }
    EACH (const Change, change, journal_outlines(ctx, &machine_home(ctx)->journal)) {
        op->left_unsettled |= change_is_unsettled(change);
    }

    const char *by_hand =
        str_format(ctx, _("to see why, run it yourself as administrator: %s"), elevated_command(op, arguments));
    json_t *error = json_object_get(report, "error");
    if (!get_text(error, "code") || !get_text(error, "message")) {
        return fail(ctx, ERR_ELEVATION_FAILED, by_hand,
                    _("the step that needs administrator rights ended with status %u"), (unsigned)child->status);
    }
    put(op->result, "elevated_error", json_incref(error));
    return fail(ctx, ERR_ELEVATION_FAILED, str_or(get_text(error, "hint"), by_hand),
                _("the step that needs administrator rights failed (%s): %s"), get_text(error, "code"),
                get_text(error, "message"));
}

bool run_elevated(Operation *op, List arguments) {
    Context *ctx = op->ctx;
    List command = elevated_arguments(op, arguments);
    list_add(ctx, &command, "--json");
    const Language *language = current_language();
    list_add(ctx, &command, str_format(ctx, "--lang=%s", language ? language->name : "en"));

    ChildResult child;
    if (!os_run_elevated(ctx, command, &child)) {
        return false;
    }
    if (child.status) {
        return fail_elevated(op, arguments, &child);
    }
    set_changed(op, true);
    return true;
}
