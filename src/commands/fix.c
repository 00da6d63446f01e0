#include "repair/fix.h"
#include "diagnosis/report.h"
#include "places/apply.h"
#include "verify/verify.h"

static void put_outcome(Operation *op, const FixOutcome *outcome) {
    if (outcome->is_planned) {
        put(op->result, "repairs", json_texts(outcome->sentences));
    }
    if (outcome->rolled_back) {
        set_changed(op, false);
        put_flag(op->result, "rolled_back", true);
    }
    if (outcome->checks) {
        put_verified(op, outcome->checks);
    }
    if (outcome->remaining) {
        put(op->has_verified ? op->verdicts : op->result, "findings", describe_findings(outcome->remaining->items));
        raise_status(op, findings_have_error(outcome->remaining) ? CUDNNCTL_PROBLEM : CUDNNCTL_FINE);
    }
}

static bool fix(Operation *op) {
    const Home *home = operation_home(op);
    if (!home || !open_home(op, home)) {
        return false;
    }
    const Survey *survey = open_survey(op, list_at(option_values(op, "argument"), 0), SURVEY_WITH_DRIVER);
    if (!survey) {
        return false;
    }
    put(op->result, "target", describe_target(op->ctx, survey->target));

    FixOutcome outcome;
    bool succeeded = fix_target(op, home, survey, &outcome);
    put_outcome(op, &outcome);
    return succeeded;
}

cudnnctl_result *cudnnctl_fix(const cudnnctl_request *request) {
    return operation_run(request, "fix", fix);
}
