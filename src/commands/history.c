#include "journal/records/describe.h"
#include "places/past_changes.h"

static bool history(Operation *op) {
    const char *id = option(op, "forget");
    if (id && !forget_change(op, id)) {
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
