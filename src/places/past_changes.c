#include "places/past_changes.h"

#include "core/os/access.h"
#include "core/os/owners.h"
#include "journal/steps/change.h"

bool can_act_as_administrator(Context *ctx, const Home *home, const Change *change) {
    return needs_elevation(home, change) && os_is_administrator() && !change_forbidden_folder(ctx, change);
}

Change *find_change(Operation *op, List changes, const char *id) {
    Context *ctx = op->ctx;
    Change *found = NULL;
    EACH (Change, change, changes) {
        // Passing over a damaged or interrupted change would undo an older one that the user does not mean.
        if (id ? str_equal_fold(change->id, str_trim(ctx, id))
               : change->state != CHANGE_UNDONE && change->state != CHANGE_KEPT) {
            found = change;
        }
    }
    if (found) {
        return journal_read_steps(ctx, found);
    }
    if (id) {
        fail(ctx, ERR_NO_SUCH_CHANGE, _("`cudnnctl history` lists the changes"), _("there is no change \"%s\""), id);
    } else {
        fail(ctx, ERR_NOTHING_TO_UNDO, _("`cudnnctl history` lists the changes"), _("there is nothing to undo"));
    }
    return NULL;
}

bool needs_elevation(const Home *home, const Change *change) {
    return !path_equal(change->journal->folder, home->journal.folder);
}

bool delegate_change(Operation *op, const char *words, const Change *change) {
    List arguments = str_split(op->ctx, words, " ");
    list_add(op->ctx, &arguments, change->id);
    list_add(op->ctx, &arguments, option(op, "keep-changed") ? "--keep-changed" : NULL);
    return offer_elevation(op, str_or(change->target, change->journal->folder), arguments, NULL, NULL) &&
           run_elevated(op, arguments);
}
