#include "journal/records/describe.h"
#include "journal/steps/change.h"
#include "places/past_changes.h"

static bool forget(Operation *op, const char *id) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    Change *change = open_home(op, home) ? find_change(op, all_changes(ctx), id) : NULL;
    // The machine's journal is locked, and then read again.
    if (change && can_act_as_administrator(ctx, home, change)) {
        home = machine_home(ctx);
        change = open_home(op, home) ? find_change(op, all_changes(ctx), id) : NULL;
    }
    if (!change) {
        return false;
    }

    const char *loss =
        str_format(ctx, _("change %s (%s) can then never be undone"), change->id, recorded_text(change->summary));
    if (option(op, "dry-run")) {
        add_note(op, loss);
        return true;
    }
    if (needs_elevation(home, change)) {
        return delegate_change(op, "history --forget", change);
    }
    json_t *question = new_question(op, str_format(ctx, _("Delete its saved files? The %s."), loss));
    if (!confirm(op, question, (Error){ERR_NEEDS_CONFIRMATION, loss, _("add --yes")}) || !change_forget(ctx, change)) {
        return false;
    }
    set_changed(op, true);
    return true;
}

static bool history(Operation *op) {
    if (option(op, "forget") && !forget(op, option(op, "forget"))) {
        return false;
    }
    json_t *changes = put_array(op->result, "changes");
    EACH (const Change, change, all_changes(op->ctx)) {
        json_array_append_new(changes, describe_change(op->ctx, change));
    }
    return true;
}

cudnnctl_result *cudnnctl_history(const cudnnctl_request *request) {
    return operation_run(request, "history", history);
}
