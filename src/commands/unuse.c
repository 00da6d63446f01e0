#include "core/os/access.h"
#include "core/os/folders.h"
#include "places/apply.h"
#include "places/choose_place.h"
#include "places/plan/withdrawal.h"
#include "places/uses.h"
#include "project/lock.h"
#include "project/pin.h"

#include "core/os/system.h"
#include "diagnosis/report.h"
#include "journal/records/describe.h"
#include "journal/steps/change.h"

enum { MOST_NAMED = 3 };

typedef struct {
    Operation *op;
    const char *wanted; // VERSION as typed, or NULL
    Version version;
    const Target *target;  // NULL for a search path or the pin
    PlaceKind search_path; // PLACE_UNKNOWN for the others
    Withdrawal withdrawal;
} Unuse;

static bool read_version(Unuse *unuse, const char *word) {
    Context *ctx = unuse->op->ctx;
    bool is_cuda = str_starts_fold(word, "cuda");
    unuse->version = str_match(word, "cudnn-#*|cuda-#*") ? version_find(word) : wanted_version(ctx, word, &is_cuda);
    if (!unuse->version.count) {
        return false;
    }
    unuse->wanted = word;
    unuse->withdrawal.set = str_format(ctx, "%s%d", is_cuda ? "cuda" : "cudnn", unuse->version.part[0]);
    return true;
}

// `auto` means the one toolkit that has something of cudnnctl's.
static const Target *choose_toolkit(Unuse *unuse, Machine *machine, List toolkits) {
    Context *ctx = unuse->op->ctx;
    List used = {0};
    List folders = {0};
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

// A toolkit that has been uninstalled leaves only what its uninstaller did not know.
static bool names_former_toolkit(Operation *op, Machine *machine) {
    const char *folder = typed_path(op, option(op, "toolkit"));
    return folder && !toolkit_at(machine, folder) &&
           os_stat(op->ctx, path_join(op->ctx, folder, RECEIPT_NAME)).kind == FILE_REGULAR;
}

static bool read_place(Unuse *unuse, Machine *machine) {
    Operation *op = unuse->op;
    Context *ctx = op->ctx;
    List words = option_values(op, "argument");
    bool has_flag = option(op, "for") || option(op, "toolkit") || option(op, "user") || option(op, "machine");
    const char *first = list_at(words, 0);
    bool may_be_place = words.count == 1 && !has_flag && os_stat(ctx, typed_path(op, first)).kind != FILE_ABSENT;
    if (first && !may_be_place && read_version(unuse, first)) {
        words = list_without(ctx, words, 0);
    }
    if (words.count > (has_flag ? 0 : 1)) {
        return fail(ctx, ERR_USAGE, _("for example: cudnnctl unuse 9.5 --for .venv"), _("\"%s\" is not a version"),
                    (const char *)list_at(words, 0));
    }

    const char *typed = names_former_toolkit(op, machine) ? option(op, "toolkit") : list_at(words, 0);
    if (typed && !*typed) {
        return fail(ctx, ERR_USAGE, _("check the variable that you put there"), _("the place is empty"));
    }
    if (typed) {
        unuse->target = target_find(machine, typed, typed_path(op, typed));
        return unuse->target != NULL;
    }

    List targets = {0};
    if (!find_places(op, machine, &targets)) {
        return false;
    }
    if (option(op, "user") || option(op, "machine")) {
        unuse->search_path = option(op, "user") ? PLACE_USER : PLACE_MACHINE;
    }
    unuse->target = targets.count > 1 ? choose_toolkit(unuse, machine, targets) : list_at(targets, 0);
    return !targets.count || unuse->target;
}

// The holdings that VERSION means. Returns false if the place has another version of that set, which then stays.
static bool select_holdings(Unuse *unuse, List holdings, List *selected) {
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

static const char *labels_of(Context *ctx, List holdings) {
    List labels = {0};
    EACH (const Holding, holding, holdings) {
        str_add_once(ctx, &labels, holding_label(ctx, holding));
    }
    return labels.count ? str_join(ctx, labels, ", ") : "cudnnctl";
}

static void note_places_below(Unuse *unuse, Machine *machine, const char *folder) {
    Context *ctx = unuse->op->ctx;
    EACH (const Holding, holding, find_uses(machine, unuse->withdrawal.changes, (List){0}).holdings) {
        if (!is_search_path_kind(holding->place.kind) && path_is_inside(holding->place.folder, folder)) {
            add_note(unuse->op, str_format(ctx, _("a folder inside it has %s; to take that out: %s"),
                                           holding_label(ctx, holding), unuse_command(ctx, holding)));
        }
    }
}

static bool plan_for_target(Unuse *unuse, Machine *machine) {
    Context *ctx = unuse->op->ctx;
    Withdrawal *withdrawal = &unuse->withdrawal;
    const char *folder = unuse->target->folder;
    if (!option(unuse->op, "dry-run") && os_can_write(ctx, folder) && !lock_folder(ctx, folder)) {
        return false;
    }
    if (!operation_home(unuse->op)->machine_wide) {
        recall_latest_changes(ctx, withdrawal->changes, folder);
    }

    Uses uses = uses_in(machine, withdrawal->changes, unuse->target, RECALL_IF_COPIED);
    List selected = {0};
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

static bool plan_for_search_path(Unuse *unuse) {
    Context *ctx = unuse->op->ctx;
    Withdrawal *withdrawal = &unuse->withdrawal;
    List holdings = {0};
    EACH (const Holding, holding, search_path_holdings(ctx, withdrawal->changes)) {
        if (holding->place.kind == unuse->search_path) {
            list_add(ctx, &holdings, holding);
        }
    }
    List selected = {0};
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

static bool plan_for_pin(Unuse *unuse) {
    Context *ctx = unuse->op->ctx;
    Plan *plan = &unuse->withdrawal.plan;
    const char *folder = own_project_folder(ctx);
    const char *path = path_join(ctx, folder, PIN_NAME);
    if (os_lstat(ctx, path).kind == FILE_ABSENT) {
        return fail(ctx, ERR_USAGE,
                    _("name it with --for TARGET, --toolkit, --user or --machine; `cudnnctl list` shows the places"),
                    _("the place is missing, and this project has no pinned version to remove"));
    }
    plan->change.summary = RECORDED(str_format(ctx, _("removed a pinned version from %s"), folder));
    list_add(ctx, &unuse->withdrawal.untidy_folders, folder);
    if (!unuse->wanted) {
        return plan_removal(plan, path);
    }

    List words = {0};
    List kept = {0};
    if (!pin_read(ctx, path, &words)) {
        return false;
    }
    EACH (const char, word, words) {
        if (word_is_cuda(word) != word_is_cuda(unuse->wanted) || !version_agrees(version_find(word), unuse->version)) {
            list_add(ctx, &kept, word);
        }
    }
    if (kept.count == words.count) {
        return true;
    }
    if (!kept.count) {
        return plan_removal(plan, path);
    }
    return plan_content(plan, path, bytes_of(pin_text(ctx, kept, list_at(kept, 0))));
}

static bool carry_out_elevated(Unuse *unuse, const char *forbidden) {
    Operation *op = unuse->op;
    Context *ctx = op->ctx;
    List arguments = list_of(ctx, "unuse");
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

    const Change *made = list_last(journal_outlines(ctx, &machine_home(ctx)->journal));
    put_text(op->result, "change", made ? made->id : NULL);
    put(op->result, "steps", describe_steps(unuse->withdrawal.plan.change.steps, FORWARDS));
    return true;
}

static void discard_spares(Context *ctx, List folders) {
    EACH (const char, folder, folders) {
        List names = {0};
        os_list(ctx, folder, &names);
        EACH (const char, name, names) {
            if (str_match(name, "*" SPARE_ENDING)) {
                discard_tree(ctx, path_join(ctx, folder, name));
            }
        }
    }
}

static const char *some_of(Context *ctx, List paths) {
    if (paths.count <= MOST_NAMED) {
        return str_join(ctx, paths, ", ");
    }
    return str_format(ctx, _("%s and %zu more"), (const char *)list_at(paths, 0), paths.count - 1);
}

static void put_shortfalls(Operation *op, Withdrawal *withdrawal) {
    Context *ctx = op->ctx;
    List not_restored = withdrawal->no_backup;
    list_add_all(ctx, &not_restored, withdrawal->superseded);
    put(op->result, "left_alone", json_texts(withdrawal->left_alone));
    put(op->result, "not_restored", json_texts(not_restored));

    List *warnings = &withdrawal->plan.warnings;
    if (withdrawal->left_alone.count) {
        list_add(ctx, warnings,
                 str_format(ctx, _("left alone, because someone else has written there since: %s"),
                            some_of(ctx, withdrawal->left_alone)));
    }
    if (withdrawal->no_backup.count) {
        list_add(ctx, warnings,
                 str_format(ctx,
                            _("there is no backup of what was there before cudnnctl, so install that again if you need "
                              "it: %s"),
                            some_of(ctx, withdrawal->no_backup)));
    }
    if (withdrawal->superseded.count) {
        list_add(ctx, warnings,
                 str_format(ctx, _("not put back, because that cuDNN has since been upgraded or uninstalled: %s"),
                            some_of(ctx, withdrawal->superseded)));
    }
    EACH (const char, warning, *warnings) {
        add_note(op, warning);
    }
}

static bool plan_unuse(Unuse *unuse, Machine *machine) {
    if (unuse->target) {
        return plan_for_target(unuse, machine);
    }
    if (unuse->search_path != PLACE_UNKNOWN) {
        return plan_for_search_path(unuse);
    }
    return plan_for_pin(unuse);
}

static bool unuse_place(Operation *op) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    Machine *machine = operation_machine(op);
    Unuse unuse = {
        .op = op, .search_path = PLACE_UNKNOWN, .withdrawal = {.plan.ctx = ctx, .changes = all_changes(ctx)}};
    if (!read_place(&unuse, machine) || !plan_unuse(&unuse, machine)) {
        return false;
    }
    put(op->result, "target", unuse.target ? describe_target(ctx, unuse.target) : json_null());

    Plan *plan = &unuse.withdrawal.plan;
    put_shortfalls(op, &unuse.withdrawal);
    const char *forbidden = change_forbidden_folder(ctx, &plan->change);
    if (forbidden && !home->machine_wide && (unuse.target || unuse.search_path == PLACE_MACHINE)) {
        return carry_out_elevated(&unuse, forbidden);
    }
    if (!carry_out(op, home, plan, false)) {
        return false;
    }
    if (!option(op, "dry-run")) {
        discard_spares(ctx, unuse.withdrawal.untidy_folders);
    }
    return true;
}

cudnnctl_result *cudnnctl_unuse(const cudnnctl_request *request) {
    return operation_run(request, "unuse", unuse_place);
}
