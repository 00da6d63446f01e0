#include "change/change.h"
#include "journal/trust.h"
#include "os/access.h"
#include "workflow/describe.h"
#include "workflow/past_changes.h"

static bool check_state(Context *ctx, const Change *change) {
    const char *forget = str_format(ctx, "cudnnctl history --forget %s", change->id);
    const char *folder = change->target;
    if (change->state == CHANGE_DAMAGED) {
        return fail(ctx, "journal-damaged",
                    str_format(ctx, "any files that it saved are in \"%s\"; drop it with: %s", change->folder, forget),
                    "change %s is %s", change->id, change->summary);
    }
    if (!check_record_trusted(ctx, change)) {
        return false;
    }
    if (change->state == CHANGE_UNDONE || change->state == CHANGE_KEPT) {
        return fail(ctx, "nothing-to-undo", "`cudnnctl history` lists the changes", "change %s %s", change->id,
                    change->state == CHANGE_UNDONE ? "has already been undone"
                                                   : "was forgotten, so it cannot be undone");
    }
    return !folder || os_stat(ctx, folder).kind == FILE_FOLDER ||
           fail(ctx, "target-gone", str_format(ctx, "put it back there; if it is gone for good: %s", forget),
                "\"%s\", which change %s altered, is no longer there", folder, change->id);
}

static const char *shared_place(const Change *one, const Change *other) {
    EACH (const Step, step, one->steps) {
        EACH (const Step, later, step_is_tree(step) ? (List){0} : other->steps) {
            if (path_equal(step->path, later->path)) {
                return step->path;
            }
        }
    }
    return path_equal(one->target, other->target) ? one->target : NULL;
}

// A later change to the same place was planned on top of this one.
static bool check_order(Context *ctx, List changes, const Change *change) {
    const Change *blocker = NULL;
    bool later = false;
    EACH (const Change, other, changes) {
        if (later && other->state == CHANGE_APPLIED && shared_place(change, other)) {
            blocker = other;
        }
        later |= other == change;
    }
    return !blocker ||
           fail(ctx, "changed-since", str_format(ctx, "undo that first: cudnnctl undo %s", blocker->id),
                "change %s altered \"%s\" after change %s did", blocker->id, shared_place(change, blocker), change->id);
}

// A release that this change stored stays if another place has come to use it.
static bool spare_used_releases(Operation *op, List changes, const Change *change, List *spared) {
    Context *ctx = op->ctx;
    EACH (const Step, step, change->steps) {
        EACH (const Placement, other, step->after.kind == NODE_TREE ? standing_placements(ctx, changes) : (List){0}) {
            if (other->change == change || !str_equal(other->release, path_name(step->path))) {
                continue;
            }
            if (change->steps.count == 1) {
                return fail(ctx, "in-use",
                            str_format(ctx, "take it out of there first: cudnnctl undo %s", other->change->id),
                            "the release that change %s stored is in use in \"%s\"", change->id, other->folder);
            }
            add_note(op, str_format(ctx, "the release stays in the store, because \"%s\" uses it", other->folder));
            path_add_once(ctx, spared, step->path);
        }
    }
    return true;
}

static bool spare_changed_files(Operation *op, const Change *change, List *spared) {
    Context *ctx = op->ctx;
    List changed = {0};
    if (!change_check_undo(ctx, change, &changed)) {
        return false;
    }
    if (changed.count && !option(op, "keep-changed")) {
        return fail(ctx, "changed-since",
                    str_format(ctx, "to undo the rest and leave %s alone: cudnnctl undo %s --keep-changed",
                               changed.count > 1 ? "those" : "that", change->id),
                    "nothing was undone, because someone has since changed: %s", str_join(ctx, changed, ", "));
    }
    if (changed.count) {
        add_note(op, str_format(ctx, "left alone: %s; what was there before the change is in \"%s\"",
                                str_join(ctx, changed, ", "), journal_backup_folder(ctx, change)));
    }
    list_add_all(ctx, spared, changed);
    return true;
}

static bool take_back(Operation *op, const Home *home, Change *change, List spared) {
    Context *ctx = op->ctx;
    List touched = {0};
    EACH (const Step, step, change->steps) {
        list_add(ctx, &touched, path_in(spared, step->path) ? NULL : step);
    }
    json_t *question = new_question(op, str_format(ctx, "Undo change %s (%s)?", change->id, change->summary));
    json_t *steps = put(question, "steps", describe_steps(touched, true));
    const char *unasked = str_format(ctx, "this would undo change %s (%s), and there is no terminal to ask on",
                                     change->id, change->summary);
    if (!option(op, "dry-run")) {
        const char *forbidden = change_forbidden_folder(ctx, change);
        if (needs_elevation(home, change)) {
            if (!delegate_change(op, "undo", change)) {
                return false;
            }
        } else if (forbidden) {
            return fail(ctx, "no-permission", "run this with the rights that the change was made with",
                        "no permission to write to \"%s\"", forbidden);
        } else if (!confirm(op, question,
                            (Error){"needs-confirmation", unasked, "add --yes; --dry-run shows the plan"}) ||
                   !change_undo(ctx, change, spared)) {
            return false;
        }
        put_flag(op->result, "changed", true);
    }
    put(op->result, "steps", json_incref(steps));
    put_text(op->result, "change", change->id);
    put_text(op->result, "summary", change->summary);
    return true;
}

static bool undo(Operation *op) {
    Context *ctx = op->ctx;
    const char *id = list_at(option_values(op, "argument"), 0);
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    const Change *meant = find_change(op, all_changes(ctx), id);
    ctx_take_error(ctx);
    // The machine's journal is locked, and then read again.
    if (meant && can_act_as_administrator(ctx, home, meant)) {
        home = machine_home(ctx);
        if (!open_home(op, home)) {
            return false;
        }
    }
    List changes = all_changes(ctx);
    // The last change was an interrupted one, and opening the home has just taken it back.
    if (get_flag(op->result, "changed") && (!id || home->machine_wide)) {
        return true;
    }
    // So was the undo of the named one, which is now finished.
    if (get_flag(op->result, "changed") && meant && meant->state == CHANGE_UNDONE) {
        return true;
    }
    Change *change = find_change(op, changes, id);
    List spared = {0};
    return change && check_state(ctx, change) && check_order(ctx, changes, change) &&
           spare_used_releases(op, changes, change, &spared) && spare_changed_files(op, change, &spared) &&
           take_back(op, home, change, spared);
}

cudnnctl_result *cudnnctl_undo(const cudnnctl_request *request) {
    return operation_run(request, "undo", undo);
}
