#include "project/sync.h"
#include "places/apply.h"
#include "project/current_lock.h"

static bool sync_project(Operation *op) {
    SyncMode mode = option(op, "check") ? SYNC_CHECK_ONLY : SYNC_INSTALL;
    const Home *home = operation_home(op);
    const Lock *lock = read_project_lock(op);
    set_changed(op, false);
    if (!home || !lock) {
        return false;
    }
    if (mode == SYNC_INSTALL && !open_home(op, home)) {
        return false;
    }

    put_lock(op, lock, path_join(op->ctx, lock->folder, LOCK_NAME));
    SyncPlan planned;
    if (!plan_sync(op, home, lock, mode, &planned)) {
        return false;
    }
    put(op->result, "drift", json_texts(planned.drift));
    put_flag(op->result, "check", mode == SYNC_CHECK_ONLY);
    if (planned.driver_is_too_old || (mode == SYNC_CHECK_ONLY && planned.drift.count)) {
        raise_status(op, CUDNNCTL_PROBLEM);
    }

    if (mode == SYNC_INSTALL && !carry_out(op, home, &planned.plan, ALREADY_AGREED)) {
        return false;
    }
    if (!planned.drift.count || op->changed) {
        note_remaining_error(op, &planned);
    }
    return true;
}

cudnnctl_result *cudnnctl_sync(const cudnnctl_request *request) {
    return operation_run(request, "sync", sync_project);
}
