#include "journal/records/describe.h"
#include "places/past_changes.h"

static bool recover(Operation *op) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home) || !recover_machine_home(op, home)) {
        return false;
    }

    json_t *unsettled = put_array(op->result, "unsettled");
    EACH (const Change, change, all_changes(ctx)) {
        if (!change_is_unsettled(change)) {
            continue;
        }
        json_array_append_new(unsettled, describe_change(ctx, change));
        if (!option(op, "dry-run")) {
            raise_status(op, CUDNNCTL_PROBLEM);
        }
    }
    return true;
}

cudnnctl_result *cudnnctl_recover(const cudnnctl_request *request) {
    return operation_run(request, "recover", recover);
}
