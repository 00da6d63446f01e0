#include "places/undo.h"
#include "journal/records/describe.h"
#include "places/past_changes.h"

static bool undo(Operation *op) {
    const char *id = list_at(option_values(op, "argument"), 0);
    const Change *meant;
    const Home *home = open_home_of_change(op, id, &meant);
    if (!home) {
        return false;
    }

    // Opening the home may have done the job, by taking back an interrupted change or finishing an interrupted undo.
    bool means_the_last = !id || home->machine_wide;
    bool is_undone_now = meant && meant->state == CHANGE_UNDONE;
    if (op->changed && (means_the_last || is_undone_now)) {
        return true;
    }

    UndoPlan plan;
    if (!plan_undo(op, home, id, &plan)) {
        return false;
    }
    if (!option(op, "dry-run") && !carry_out_undo(op, home, &plan)) {
        return false;
    }

    put(op->result, "steps", describe_steps(plan.steps, BACKWARDS));
    put_text(op->result, "change", plan.change->id);
    put_text(op->result, "summary", recorded_text(plan.change->summary));
    return true;
}

cudnnctl_result *cudnnctl_undo(const cudnnctl_request *request) {
    return operation_run(request, "undo", undo);
}
