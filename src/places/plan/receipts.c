// Keeping each place's receipt in step with what a plan does there.
#include "places/plan/receipts.h"

#include "journal/holdings/recall.h"
#include "journal/records/home.h"
#include "journal/records/setting.h"

void plan_enter(Plan *plan, const Target *target) {
    Context *ctx = plan->ctx;
    const Destination *place;
    if (target->python) {
        place = python_destination(ctx, target->folder, target->python->site);
    } else {
        place = folder_destination(ctx, target->toolkit ? PLACE_TOOLKIT : PLACE_PROGRAM, target->folder);
    }

    plan->change.target = target->folder;
    if (destination_in(plan->destinations, place)) {
        return;
    }
    list_add(ctx, &plan->destinations, place);
    if (target->python) {
        plan->earlier_changes = recall_latest_changes(ctx, all_changes(ctx), target->folder);
    }
}

bool check_receipt_format(Context *ctx, const Receipt *receipt) {
    if (receipt->state == RECEIPT_NEWER) {
        return fail(ctx, ERR_NEWER_FORMAT, _("update cudnnctl"), _("\"%s\" was written by a newer cudnnctl"),
                    receipt->place.receipt);
    }
    return true;
}

bool plan_receipt(Plan *plan, const Receipt *receipt) {
    Context *ctx = plan->ctx;
    const char *path = receipt->place.receipt;
    bool planned;
    if (receipt->files.count || receipt->releases.count) {
        planned = plan_content(plan, path, bytes_of(receipt_text(ctx, receipt)));
    } else {
        planned = plan_removal(plan, path);
    }

    Step *step = planned_step(plan, path);
    if (step) {
        step->replaces_own = true;
    }
    list_add(ctx, &plan->change.destinations, &receipt->place);
    return planned;
}

// The innermost, since an environment may lie inside a program's folder.
static const Destination *destination_of_step(const Plan *plan, const Step *step) {
    Context *ctx = plan->ctx;
    // A pin is the project's, even where the project's folder is a place too.
    if (step_is_tree(step) || step_is_setting(step) || str_starts(path_name(step->path), ".cudnnctl-")) {
        return NULL;
    }
    const Destination *innermost = NULL;
    EACH (const Destination, place, plan->destinations) {
        const char *root = destination_root(ctx, place);
        if (path_is_inside(step->path, root) && !path_equal(step->path, root) &&
            (!innermost || path_is_inside(root, destination_root(ctx, innermost)))) {
            innermost = place;
        }
    }
    return innermost;
}

// A repair may put a library beside a plug-in, or in the base Python, outside the place that it is for.
static void add_outside_folders(Plan *plan) {
    Context *ctx = plan->ctx;
    EACH (const Step, step, plan->change.steps) {
        if (step->source && step->after.kind == NODE_FILE && !destination_of_step(plan, step)) {
            list_add(ctx, &plan->destinations, folder_destination(ctx, PLACE_PROGRAM, path_parent(ctx, step->path)));
        }
    }
}

static bool plan_receipt_of(Plan *plan, const Destination *place, ChangeList changes) {
    Context *ctx = plan->ctx;
    StepList steps = {0};
    EACH (Step, step, plan->change.steps) {
        if (destination_of_step(plan, step) == place) {
            list_add(ctx, &steps, step);
        }
    }
    if (!steps.count) {
        return true;
    }

    Receipt *receipt = receipt_or_recall(ctx, place, changes, RECALL_IF_MOVED);
    if (place->kind == PLACE_TOOLKIT) {
        receipt->place.kind = PLACE_TOOLKIT;
    }
    receipt_yield_links(ctx, receipt);
    receipt_enter_change(ctx, receipt, steps, plan->change.placements);
    if (!check_receipt_format(ctx, receipt)) {
        return false;
    }
    return plan_receipt(plan, receipt);
}

// A place that is moved in the middle of a change must already know which files are cudnnctl's.
static void put_receipts_first(Plan *plan) {
    Context *ctx = plan->ctx;
    StepList first = {0};
    StepList rest = {0};
    EACH (const Step, step, plan->change.steps) {
        bool is_early = step_is_tree(step) || step_is_folder(step) || step_is_receipt(step);
        if (is_early) {
            list_add(ctx, &first, step);
        } else {
            list_add(ctx, &rest, step);
        }
    }
    list_add_all(ctx, &first, rest);
    plan->change.steps = first;
}

bool plan_receipts(Plan *plan) {
    if (!plan->destinations.count || !plan->change.steps.count) {
        return true;
    }
    ChangeList changes = all_changes(plan->ctx);
    add_outside_folders(plan);
    EACH (const Destination, place, plan->destinations) {
        if (!plan_receipt_of(plan, place, changes)) {
            return false;
        }
    }
    plan->destinations = (DestinationList){0};
    put_receipts_first(plan);
    return true;
}
