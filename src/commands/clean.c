#include "core/os/access.h"
#include "core/os/folders.h"
#include "core/os/owners.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "journal/holdings/garbage.h"
#include "journal/steps/change.h"
#include "places/apply.h"
#include "places/uses.h"

typedef struct {
    const Home *home;
    List garbage;
} Cleaning;

static const char *describe_garbage(Context *ctx, const Garbage *garbage, uint64_t bytes) {
    const char *size = str_size(ctx, bytes);
    if (garbage->kind == GARBAGE_CACHE) {
        return str_format(ctx, _("the kept downloads (%s)"), size);
    }
    if (garbage->kind == GARBAGE_RELEASE) {
        return str_format(ctx, _("the stored %s, which no known place uses (%s)"), path_name(garbage->path), size);
    }
    if (garbage->kind == GARBAGE_OTHER) {
        return garbage->path;
    }
    if (garbage->has_users_files) {
        return str_format(ctx, _("what change %s saved, with the only copy of files that it replaced (%s)"),
                          garbage->change->id, size);
    }
    if (garbage->kind == GARBAGE_BACKUPS && garbage->change->state == CHANGE_APPLIED) {
        return str_format(ctx, _("the backups of change %s, which can then not be undone (%s)"), garbage->change->id,
                          size);
    }
    return str_format(ctx, _("what is kept of change %s (%s)"), garbage->change->id, size);
}

// Returns a line for each item.
static List put_garbage(Operation *op, List cleanings) {
    static const char *const kinds[] = {"cache", "backups", "change", "release", "other"};
    Context *ctx = op->ctx;
    json_t *items = put_array(op->result, "items");
    List paths = {0};
    List lines = {0};
    EACH (const Cleaning, cleaning, cleanings) {
        EACH (const Garbage, garbage, cleaning->garbage) {
            uint64_t size = size_of_trees(ctx, list_of(ctx, garbage->path));
            const char *label = describe_garbage(ctx, garbage, size);
            json_t *item = append_object(items);
            put_text(item, "kind", kinds[garbage->kind]);
            put_text(item, "path", garbage->path);
            put_number(item, "size", size);
            put_text(item, "change", garbage->change ? garbage->change->id : NULL);
            put_text(item, "label", label);
            list_add(ctx, &lines, label);
            list_add(ctx, &paths, garbage->path);
        }
    }
    put_number(op->result, "freed", size_freed_by(ctx, paths));
    return lines;
}

static bool confirm_cleaning(Operation *op, List cleanings, List lines) {
    bool only_downloads = true;
    EACH (const Cleaning, cleaning, cleanings) {
        EACH (const Garbage, garbage, cleaning->garbage) {
            only_downloads &= garbage->kind == GARBAGE_CACHE;
        }
    }
    if (only_downloads) {
        return true;
    }
    json_t *question = new_question(op, _("Delete these for good?"));
    put(question, "notes", json_texts(lines));
    return confirm(op, question,
                   (Error){ERR_NEEDS_CONFIRMATION,
                           _("this would delete files for good, and there is no terminal to ask on"),
                           _("add --yes; --dry-run shows the plan")});
}

static bool delete_garbage(Context *ctx, const Home *home, const Garbage *garbage) {
    if (garbage->kind == GARBAGE_BACKUPS) {
        return change_forget(ctx, journal_read_steps(ctx, garbage->change));
    }
    if (garbage->kind == GARBAGE_OTHER) {
        const char *folder = path_parent(ctx, garbage->path);
        if (!os_remove(ctx, garbage->path) || !remove_tree(ctx, spare_path(ctx, garbage->path))) {
            return false;
        }
        discard_tree(ctx, path_join(ctx, folder, "__pycache__"));
        discard_if_empty(ctx, folder);
        return true;
    }
    if (garbage->kind == GARBAGE_CACHE) {
        return remove_tree(ctx, garbage->path);
    }

    // It is moved aside first, so that a kill never leaves half of it where it would be read.
    const char *aside = make_scratch_folder(ctx, home->staging);
    if (!aside || !move_file(ctx, garbage->path, path_join(ctx, aside, path_name(garbage->path)))) {
        return false;
    }
    os_flush_folder(ctx, path_parent(ctx, garbage->path));
    return remove_tree(ctx, aside);
}

static bool add_home(Operation *op, const Home *home, List *cleanings) {
    Home *opened = NEW(op->ctx, Home);
    *opened = *home;
    opened->goes_when_empty = option(op, "all") != NULL;
    Cleaning *cleaning = NEW(op->ctx, Cleaning);
    cleaning->home = opened;
    list_add(op->ctx, cleanings, cleaning);
    return open_home(op, opened);
}

static bool open_homes(Operation *op, List *cleanings) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    const Home *shared = machine_home(ctx);
    if (!home || !add_home(op, home, cleanings)) {
        return false;
    }
    if (path_equal(shared->folder, home->folder) || os_stat(ctx, shared->folder).kind != FILE_FOLDER) {
        return true;
    }
    if (os_is_administrator() && os_can_write(ctx, shared->folder)) {
        return add_home(op, shared, cleanings);
    }
    add_note(op,
             str_format(ctx, _("\"%s\" is the administrators'; to clean it too, run this command as an administrator"),
                        shared->folder));
    return true;
}

static void note_what_stays(Operation *op, const GarbageSearch *search) {
    Context *ctx = op->ctx;
    EACH (const Change, change, search->changes) {
        if (change->state == CHANGE_DAMAGED) {
            add_note(op,
                     str_format(ctx,
                                _("change %s cannot be read, so it stays; drop it with: cudnnctl history --forget %s"),
                                change->id, change->id));
        }
    }
    if (!search->everything) {
        add_note(op,
                 _("stored versions and backups of your own files stay; `cudnnctl clean --all` deletes those that no "
                   "place uses"));
        return;
    }
    EACH (const Holding, holding, search->holdings) {
        add_note(op, str_format(ctx, _("%s stays where it is; to take it out: %s"), holding_label(ctx, holding),
                                unuse_command(ctx, holding)));
    }
}

static bool clean(Operation *op) {
    Context *ctx = op->ctx;
    List cleanings = {0};
    if (!open_homes(op, &cleanings)) {
        return false;
    }

    GarbageSearch search = {.changes = all_changes(ctx), .everything = option(op, "all") != NULL};
    Uses uses = find_uses(operation_machine(op), search.changes, (List){0});
    search.receipts = uses.receipts;
    search.holdings = uses.holdings;
    EACH (Cleaning, cleaning, cleanings) {
        search.home = cleaning->home;
        cleaning->garbage = find_garbage(ctx, &search);
    }
    List lines = put_garbage(op, cleanings);

    if (!option(op, "dry-run")) {
        if (!confirm_cleaning(op, cleanings, lines)) {
            return false;
        }
        EACH (const Cleaning, cleaning, cleanings) {
            EACH (const Garbage, garbage, cleaning->garbage) {
                if (!ctx_goes_on(ctx) || !delete_garbage(ctx, cleaning->home, garbage)) {
                    return false;
                }
                set_changed(op, true);
            }
        }
    }
    note_what_stays(op, &search);
    return true;
}

cudnnctl_result *cudnnctl_clean(const cudnnctl_request *request) {
    return operation_run(request, "clean", clean);
}
