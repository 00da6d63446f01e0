// Opening a home for changes, which first settles what a crash left behind.
#include "change/change.h"
#include "change/undo.h"
#include "os/access.h"

typedef struct {
    Context *ctx;
    const Home *home;
    bool created;
} OpenHome;

// A refused command leaves no trace, not even empty folders.
static void tidy_inside(void *resource) {
    const OpenHome *open = resource;
    discard_if_empty(open->ctx, open->home->staging);
    discard_if_empty(open->ctx, open->home->store);
    discard_if_empty(open->ctx, open->home->journal.folder);
}

static void tidy_home(void *resource) {
    const OpenHome *open = resource;
    if (open->created) {
        discard_if_empty(open->ctx, open->home->folder);
    }
}

static bool settle(Context *ctx, Change *change, bool keep_changed, List *settled) {
    bool applying = change->state == CHANGE_APPLYING;
    if (!applying && change->state != CHANGE_UNDOING) {
        return true;
    }
    if (!(applying ? change_roll_back(ctx, change, keep_changed) : change_finish_undo(ctx, change, keep_changed))) {
        ctx->error.message =
            str_format(ctx, "cannot settle the interrupted change %s: %s", change->id, ctx->error.message);
        return false;
    }
    list_add(ctx, settled,
             str_format(ctx, applying ? "took back the interrupted change: %s" : "finished the interrupted undo of: %s",
                        change->summary));
    return true;
}

bool change_open_home(Context *ctx, const Home *home, bool keep_changed, List *settled) {
    OpenHome *open = NEW(ctx, OpenHome);
    *open = (OpenHome){ctx, home, os_stat(ctx, home->folder).kind == FILE_ABSENT};
    ctx_defer(ctx, tidy_home, open);
    if (!(home->machine_wide ? os_make_admin_folder(ctx, home->folder) : make_folders(ctx, home->folder)) ||
        !lock_folder(ctx, home->folder)) {
        return false;
    }
    ctx_defer(ctx, tidy_inside, open);
    bool interrupted = false;
    EACH (const Change, change, journal_outlines(ctx, &home->journal)) {
        interrupted |= change->state == CHANGE_APPLYING || change->state == CHANGE_UNDOING;
    }
    EACH (Change, change, interrupted ? journal_changes(ctx, &home->journal) : (List){0}) {
        if (!settle(ctx, change, keep_changed, settled)) {
            return false;
        }
    }
    // Only what we made there: CUDNNCTL_HOME may name a folder that has a "staging" of its own.
    List names = {0};
    os_list(ctx, home->staging, &names);
    EACH (const char, name, names) {
        if (str_match(name, "cudnnctl-#*")) {
            discard_tree(ctx, path_join(ctx, home->staging, name));
        }
    }
    return true;
}
