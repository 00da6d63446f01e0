#include "core/os/access.h"
#include "core/os/owners.h"
#include "journal/records/describe.h"
#include "places/apply.h"
#include "places/past_changes.h"

static bool recover_machine(Operation *op, const Home *home, const Change *change) {
    if (can_act_as_administrator(op->ctx, home, change)) {
        return open_home(op, machine_home(op->ctx));
    }
    List arguments = list_of(op->ctx, "recover");
    list_add(op->ctx, &arguments, option(op, "keep-changed") ? "--keep-changed" : NULL);
    return offer_elevation(op, str_or(change->target, change->journal->folder), arguments, NULL, NULL) &&
           run_elevated(op, arguments);
}

static bool recover(Operation *op) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    const Change *machines = NULL;
    const Home *machine = machine_home(ctx);
    EACH (const Change, change, option(op, "dry-run") ? (List){0} : all_changes(ctx)) {
        machines = change_is_unsettled(change) && needs_elevation(home, change) ? change : machines;
    }
    // Even with no change, it may hold files that were being prepared.
    bool is_open = !home->machine_wide && !path_equal(machine->folder, home->folder) && os_is_administrator() &&
                   os_can_write(ctx, machine->folder);
    if (machines ? !recover_machine(op, home, machines) : is_open && !open_home(op, machine)) {
        return false;
    }
    json_t *unsettled = put_array(op->result, "unsettled");
    EACH (const Change, change, all_changes(ctx)) {
        if (change_is_unsettled(change)) {
            json_array_append_new(unsettled, describe_change(ctx, change));
        }
    }
    raise_status(op, json_array_size(unsettled) && !option(op, "dry-run") ? CUDNNCTL_PROBLEM : CUDNNCTL_FINE);
    return true;
}

cudnnctl_result *cudnnctl_recover(const cudnnctl_request *request) {
    return operation_run(request, "recover", recover);
}
