#include "places/past_changes.h"

#include "core/os/access.h"
#include "core/os/owners.h"
#include "journal/steps/change.h"
#include "places/elevation.h"

// Whether it is the machine's, and this process has the rights to act on it by itself.
static bool can_act_as_administrator(Context *ctx, const Home *home, const Change *change) {
    return needs_elevation(home, change) && os_is_administrator() && !change_forbidden_folder(ctx, change);
}

static Change *look_up(Context *ctx, ChangeList changes, const char *id) {
    for (size_t i = changes.count; i-- > 0;) {
        const Change *change = list_at(changes, i);
        // Passing over a damaged or interrupted change would undo an older one that the user does not mean.
        bool is_meant = change->state != CHANGE_UNDONE && change->state != CHANGE_KEPT;
        if (id) {
            is_meant = str_equal_fold(change->id, str_trim(ctx, id));
        }
        if (is_meant) {
            return journal_read_steps(ctx, change);
        }
    }
    return NULL;
}

Change *find_change(Operation *op, ChangeList changes, const char *id) {
    Context *ctx = op->ctx;
    Change *found = look_up(ctx, changes, id);
    if (found) {
        return found;
    }

    if (id) {
        fail(ctx, ERR_NO_SUCH_CHANGE, _("`cudnnctl history` lists the changes"), _("there is no change \"%s\""), id);
    } else {
        fail(ctx, ERR_NOTHING_TO_UNDO, _("`cudnnctl history` lists the changes"), _("there is nothing to undo"));
    }
    return NULL;
}

const Home *open_home_of_change(Operation *op, const char *id, const Change **found) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return NULL;
    }

    *found = look_up(ctx, all_changes(ctx), id);
    if (*found && can_act_as_administrator(ctx, home, *found)) {
        home = machine_home(ctx);
        if (!open_home(op, home)) {
            return NULL;
        }
    }
    return home;
}

bool needs_elevation(const Home *home, const Change *change) {
    return !path_equal(change->journal->folder, home->journal.folder);
}

static bool act_elevated(Operation *op, StringList arguments, const Change *change) {
    if (option(op, "keep-changed")) {
        list_add(op->ctx, &arguments, "--keep-changed");
    }
    if (!offer_elevation(op, str_or(change->target, change->journal->folder), arguments, NULL, NULL)) {
        return false;
    }
    return run_elevated(op, arguments);
}

bool delegate_change(Operation *op, const char *words, const Change *change) {
    StringList arguments = str_split(op->ctx, words, " ");
    list_add(op->ctx, &arguments, change->id);
    return act_elevated(op, arguments, change);
}

bool forget_change(Operation *op, const char *id) {
    Context *ctx = op->ctx;
    const Change *found;
    const Home *home = open_home_of_change(op, id, &found);
    if (!home) {
        return false;
    }
    Change *change = find_change(op, all_changes(ctx), id);
    if (!change) {
        return false;
    }

    const char *summary = recorded_text(change->summary);
    const char *loss = str_format(ctx, _("change %s (%s) can then never be undone"), change->id, summary);
    if (option(op, "dry-run")) {
        add_note(op, loss);
        return true;
    }
    if (needs_elevation(home, change)) {
        return delegate_change(op, "history --forget", change);
    }

    json_t *question =
        new_question(op, str_format(ctx, _("Delete its saved files? The change %s (%s) can then never be undone."),
                                    change->id, summary));
    if (!confirm(op, question, (Error){ERR_NEEDS_CONFIRMATION, loss, _("add --yes")})) {
        return false;
    }
    if (!change_forget(ctx, change)) {
        return false;
    }
    set_changed(op, true);
    return true;
}

static const Change *last_unsettled_of_machine(Context *ctx, const Home *home) {
    const Change *last = NULL;
    EACH (const Change, change, all_changes(ctx)) {
        if (change_is_unsettled(change) && needs_elevation(home, change)) {
            last = change;
        }
    }
    return last;
}

bool recover_machine_home(Operation *op, const Home *home) {
    Context *ctx = op->ctx;
    const Home *machine = machine_home(ctx);
    const Change *unsettled = NULL;
    if (!option(op, "dry-run")) {
        unsettled = last_unsettled_of_machine(ctx, home);
    }

    if (unsettled) {
        if (can_act_as_administrator(ctx, home, unsettled)) {
            return open_home(op, machine);
        }
        return act_elevated(op, str_list(ctx, "recover"), unsettled);
    }

    // Even with no change, it may hold files that were being prepared.
    bool is_another_home = !home->machine_wide && !path_equal(machine->folder, home->folder);
    if (is_another_home && os_is_administrator() && os_can_write(ctx, machine->folder)) {
        return open_home(op, machine);
    }
    return true;
}
