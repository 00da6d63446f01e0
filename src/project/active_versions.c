#include "project/active_versions.h"

#include "core/catalog/releases.h"
#include "core/os/system.h"
#include "places/apply.h"
#include "places/choose_release.h"
#include "places/uses.h"
#include "project/lock.h"
#include "project/pin.h"
#include "project/variables.h"
#include "releases/store/store.h"

static void offer_words(Selection *selection, NamedBy named_by, List words, const char *reason) {
    for (size_t i = words.count; i-- > 0;) {
        Active *active = word_is_cuda(words.items[i]) ? &selection->cuda : &selection->cudnn;
        if (!active->word) {
            *active = (Active){words.items[i], reason, named_by, NULL};
        }
    }
}

static bool is_complete(const Selection *selection) {
    return selection->cudnn.word && selection->cuda.word;
}

static bool offer_project(Context *ctx, bool reads_lock, Selection *selection) {
    const char *folder = project_folder(ctx, os_current_folder(ctx), true);
    const char *pin = path_join(ctx, folder, PIN_NAME);
    const char *lock_path = path_join(ctx, folder, LOCK_NAME);
    List words = {0};
    if (!folder || !pin_read(ctx, pin, &words)) {
        return !folder;
    }
    offer_words(selection, NAMED_BY_PIN, words, str_format(ctx, _("pinned by %s"), pin));
    const Lock *lock = reads_lock && os_stat(ctx, lock_path).kind == FILE_REGULAR ? lock_read(ctx, folder) : NULL;
    offer_words(selection, NAMED_BY_LOCK, lock ? lock_words(ctx, lock) : (List){0},
                str_format(ctx, _("locked by %s"), lock_path));
    return !ctx->error.code;
}

static void offer_default(Context *ctx, const Home *home, Selection *selection) {
    List holdings = uses_on_search_paths(ctx, all_changes(ctx));
    for (PlaceKind kind = PLACE_USER; kind <= PLACE_MACHINE; kind++) {
        EACH (const Holding, holding, holdings) {
            const char *stored = stored_release_folder(ctx, holding->place.folder);
            bool is_in_other_home =
                stored && !path_is_inside(stored, home->store) && !path_is_inside(stored, machine_home(ctx)->store);
            if (holding->place.kind == kind && holding_is_in_effect(holding) && !is_in_other_home) {
                offer_words(selection, NAMED_BY_DEFAULT, list_of(ctx, holding->release),
                            str_format(ctx, _("the default, from use --%s"), place_kind_name(kind)));
            }
        }
    }
}

static bool resolve(Operation *op, const Home *home, Active *active, Version cuda) {
    Context *ctx = op->ctx;
    List releases = active->word ? find_releases(op, home->store, active->word) : (List){0};
    List fitting = {0};
    EACH (const Release, release, releases) {
        list_add(ctx, &fitting,
                 release->build.is_cuda || release_fit(ctx, release->build.cudnn, release->build.cuda, cuda) != FIT_NO
                     ? release
                     : NULL);
    }
    active->release = releases.count ? choose_release(op, fitting.count ? fitting : releases, NULL) : NULL;
    if (ctx->error.code && active->named_by != NAMED_BY_FLAG) {
        ctx->error.message = str_format(ctx, "%s (%s)", ctx->error.message, active->reason);
        ctx->error.hint = active->named_by == NAMED_BY_LOCK ? _("run: cudnnctl sync") : ctx->error.hint;
    }
    return !ctx->error.code && (!active->release || (check_release_trusted(ctx, active->release, WRITERS_THIS_USER) &&
                                                     check_stored_copy(ctx, active->release, BY_SIZE)));
}

bool select_versions(Operation *op, const char *variable, bool reads_lock, Selection *selection) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    *selection = (Selection){0};
    offer_words(selection, NAMED_BY_FLAG, str_split(ctx, str_join(ctx, option_values(op, "with"), " "), " ,"),
                _("named by --with"));
    offer_words(selection, NAMED_BY_VARIABLE, str_split(ctx, variable, " ,"),
                str_format(ctx, _("named by %s"), WITH_VARIABLE));
    if (!home || (!is_complete(selection) && !offer_project(ctx, reads_lock, selection))) {
        return false;
    }
    if (!is_complete(selection)) {
        offer_default(ctx, home, selection);
    }
    return resolve(op, home, &selection->cuda, (Version){0}) &&
           resolve(op, home, &selection->cudnn,
                   selection->cuda.release ? version_cut(selection->cuda.release->build.cuda, 2) : (Version){0});
}

void put_selection(Operation *op, const Selection *selection) {
    json_t *records = put_array(op->result, "active");
    const Active *const both[] = {&selection->cudnn, &selection->cuda};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        if (both[i]->release) {
            json_t *record = describe_release(op->ctx, both[i]->release);
            put_text(record, "reason", both[i]->reason);
            json_array_append_new(records, record);
        }
    }
}
