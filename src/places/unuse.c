#include "places/unuse.h"

#include "core/os/access.h"
#include "core/os/folders.h"
#include "journal/records/describe.h"
#include "journal/steps/change.h"
#include "places/apply.h"
#include "places/elevation.h"
#include "places/uses.h"

const Target *choose_used_toolkit(Unuse *unuse, Machine *machine, TargetList toolkits) {
    Context *ctx = unuse->op->ctx;
    TargetList used = {0};
    StringList folders = {0};
    EACH (const Target, toolkit, toolkits) {
        if (uses_in(machine, unuse->withdrawal.changes, toolkit, RECALL_IF_MOVED).holdings.count) {
            list_add(ctx, &used, toolkit);
            list_add(ctx, &folders, toolkit->folder);
        }
    }
    if (used.count > 1) {
        fail(ctx, ERR_SEVERAL_TOOLKITS, _("choose one with --toolkit VERSION or --toolkit FOLDER"),
             _("cudnnctl has files in several toolkits: %s"), str_join(ctx, folders, "; "));
        return NULL;
    }
    return list_last(used.count ? used : toolkits);
}

// The holdings that VERSION means. Returns false if the place has another version of that set, which then stays.
static bool select_holdings(Unuse *unuse, HoldingList holdings, HoldingList *selected) {
    Context *ctx = unuse->op->ctx;
    const char *set = unuse->withdrawal.set;
    EACH (const Holding, holding, holdings) {
        if (!set || (str_equal(holding->set, set) && !version_conflicts(holding->version, unuse->version))) {
            list_add(ctx, selected, holding);
        }
    }
    if (!set || selected->count) {
        return true;
    }

    EACH (const Holding, holding, holdings) {
        add_note(unuse->op, str_format(ctx, _("that place has %s, not %s; to take that out: %s"),
                                       holding_label(ctx, holding), unuse->wanted, unuse_command(ctx, holding)));
    }
    return !holdings.count;
}

static const char *labels_of(Context *ctx, HoldingList holdings) {
    StringList labels = {0};
    EACH (const Holding, holding, holdings) {
        str_add_once(ctx, &labels, holding_label(ctx, holding));
    }
    if (!labels.count) {
        return "cudnnctl";
    }
    return str_join(ctx, labels, ", ");
}

static void note_places_below(Unuse *unuse, Machine *machine, const char *folder) {
    Context *ctx = unuse->op->ctx;
    EACH (const Holding, holding, find_uses(machine, unuse->withdrawal.changes, (TargetList){0}).holdings) {
        if (!is_search_path_kind(holding->place.kind) && path_is_inside(holding->place.folder, folder)) {
            add_note(unuse->op, str_format(ctx, _("a folder inside it has %s; to take that out: %s"),
                                           holding_label(ctx, holding), unuse_command(ctx, holding)));
        }
    }
}

bool plan_unuse_of_target(Unuse *unuse, Machine *machine) {
    Context *ctx = unuse->op->ctx;
    Withdrawal *withdrawal = &unuse->withdrawal;
    const char *folder = unuse->target->folder;
    bool needs_lock = !option(unuse->op, "dry-run") && os_can_write(ctx, folder);
    if (needs_lock && !lock_folder(ctx, folder)) {
        return false;
    }
    if (!operation_home(unuse->op)->machine_wide) {
        recall_latest_changes(ctx, withdrawal->changes, folder);
    }

    Uses uses = uses_in(machine, withdrawal->changes, unuse->target, RECALL_IF_COPIED);
    HoldingList selected = {0};
    if (!select_holdings(unuse, uses.holdings, &selected)) {
        return true;
    }
    EACH (Receipt, receipt, uses.receipts) {
        if (receipt->state == RECEIPT_DAMAGED && !receipt->files.count && receipt->place.kind != PLACE_PYTHON) {
            add_note(unuse->op,
                     str_format(ctx,
                                _("\"%s\" cannot be read, and the history does not tell which files there are "
                                  "cudnnctl's, so none of them was removed"),
                                receipt->place.receipt));
        }
        if (!withdraw_files(withdrawal, receipt)) {
            return false;
        }
    }
    if (!withdrawal->plan.change.steps.count) {
        note_places_below(unuse, machine, folder);
    }
    withdrawal->plan.change.target = folder;
    withdrawal->plan.change.summary =
        RECORDED(str_format(ctx, _("took %s out of %s"), labels_of(ctx, selected), folder));
    return true;
}

bool plan_unuse_of_search_path(Unuse *unuse) {
    Context *ctx = unuse->op->ctx;
    Withdrawal *withdrawal = &unuse->withdrawal;
    HoldingList holdings = {0};
    EACH (const Holding, holding, search_path_holdings(ctx, withdrawal->changes)) {
        if (holding->place.kind == unuse->search_path) {
            list_add(ctx, &holdings, holding);
        }
    }
    HoldingList selected = {0};
    if (!select_holdings(unuse, holdings, &selected)) {
        return true;
    }
    if (!withdraw_from_search_path(withdrawal, unuse->search_path)) {
        return false;
    }

    if (unuse->search_path == PLACE_USER) {
        withdrawal->plan.change.summary =
            RECORDED(str_format(ctx, _("took %s off the user's search path"), labels_of(ctx, selected)));
    } else {
        withdrawal->plan.change.summary =
            RECORDED(str_format(ctx, _("took %s off the machine's search path"), labels_of(ctx, selected)));
    }
    if (withdrawal->plan.change.steps.count) {
        list_add(ctx, &withdrawal->plan.notes, _("open terminals and IDEs keep the old search path; start them again"));
    }
    return true;
}

static bool carry_out_elevated(Unuse *unuse, const char *forbidden) {
    Operation *op = unuse->op;
    Context *ctx = op->ctx;
    StringList arguments = str_list(ctx, "unuse");
    list_add(ctx, &arguments, unuse->wanted);
    if (unuse->target) {
        list_add(ctx, &arguments, unuse->target->toolkit ? "--toolkit" : "--for");
        list_add(ctx, &arguments, str_or(unuse->target->named_as, unuse->target->path));
    } else {
        list_add(ctx, &arguments, "--machine");
    }
    if (!offer_elevation(op, forbidden, arguments, NULL, NULL) || !run_elevated(op, arguments)) {
        return false;
    }

    put_elevated_change(op);
    put(op->result, "steps", describe_steps(unuse->withdrawal.plan.change.steps, FORWARDS));
    return true;
}

static void discard_temporary_files(Context *ctx, StringList folders) {
    EACH (const char, folder, folders) {
        StringList names = {0};
        os_list(ctx, folder, &names);
        EACH (const char, name, names) {
            if (str_match(name, "*" SPARE_ENDING)) {
                discard_tree(ctx, path_join(ctx, folder, name));
            }
        }
    }
}

// A line for each folder, since the receipt that knew these names is about to go.
static const char *by_folder(Context *ctx, StringList paths) {
    StringList folders = {0};
    EACH (const char, path, paths) {
        path_add_once(ctx, &folders, path_parent(ctx, path));
    }
    StringList lines = {0};
    EACH (const char, folder, folders) {
        StringList names = {0};
        EACH (const char, path, paths) {
            if (path_equal(path_parent(ctx, path), folder)) {
                list_add(ctx, &names, path_name(path));
            }
        }
        list_add(ctx, &lines, str_format(ctx, "\n  %s: %s", folder, str_join(ctx, names, ", ")));
    }
    return str_join(ctx, lines, "");
}

static void put_shortfalls(Operation *op, Withdrawal *withdrawal) {
    Context *ctx = op->ctx;
    StringList not_restored = withdrawal->no_backup;
    list_add_all(ctx, &not_restored, withdrawal->superseded);
    put(op->result, "left_alone", json_texts(withdrawal->left_alone));
    put(op->result, "not_restored", json_texts(not_restored));

    StringList *warnings = &withdrawal->plan.warnings;
    if (withdrawal->left_alone.count) {
        list_add(ctx, warnings,
                 str_format(ctx, _("left alone, because someone else has written there since: %s"),
                            by_folder(ctx, withdrawal->left_alone)));
    }
    if (withdrawal->no_backup.count) {
        list_add(ctx, warnings,
                 str_format(ctx,
                            _("there is no backup of what was there before cudnnctl, so install that again if you need "
                              "it: %s"),
                            by_folder(ctx, withdrawal->no_backup)));
    }
    if (withdrawal->superseded.count) {
        list_add(ctx, warnings,
                 str_format(ctx, _("not put back, because that cuDNN has since been upgraded or uninstalled: %s"),
                            by_folder(ctx, withdrawal->superseded)));
    }
    EACH (const char, warning, *warnings) {
        add_note(op, warning);
    }
}

bool carry_out_unuse(Unuse *unuse, const Home *home) {
    Operation *op = unuse->op;
    Context *ctx = op->ctx;
    Plan *plan = &unuse->withdrawal.plan;
    put_shortfalls(op, &unuse->withdrawal);
    const char *forbidden = change_forbidden_folder(ctx, &plan->change);
    if (forbidden && !home->machine_wide && (unuse->target || unuse->search_path == PLACE_MACHINE)) {
        return carry_out_elevated(unuse, forbidden);
    }
    if (!carry_out(op, home, plan, ASK_FIRST)) {
        return false;
    }
    if (!option(op, "dry-run")) {
        discard_temporary_files(ctx, unuse->withdrawal.untidy_folders);
    }
    if (plan->change.id && unuse->target) {
        uint64_t size = size_of_trees(ctx, str_list(ctx, journal_backup_folder(ctx, &plan->change)));
        add_note(op, str_format(ctx, _("%s are kept for undo; `cudnnctl clean` frees them"), str_size(ctx, size)));
    }
    return true;
}
