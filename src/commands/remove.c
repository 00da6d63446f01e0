#include "core/os/folders.h"
#include "diagnosis/report.h"
#include "places/apply.h"
#include "places/choose_release.h"
#include "places/uses.h"
#include "releases/sources.h"
#include "releases/store/store.h"

static bool check_unused(Operation *op, const Release *release) {
    Context *ctx = op->ctx;
    EACH (const Holding, holding, find_uses(operation_machine(op), all_changes(ctx), (List){0}).holdings) {
        if (holding_uses(holding, release)) {
            return fail(ctx, ERR_IN_USE,
                        str_format(ctx, _("take it out of there first: %s"), unuse_command(ctx, holding)),
                        _("%s is in use in \"%s\""), release_label(ctx, release), holding->place.folder);
        }
    }
    return true;
}

// Not journaled: nothing depends on it, and it can be downloaded again.
static bool remove_cache(Operation *op) {
    Context *ctx = op->ctx;
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    const char *cache = operation_network(op, home, NULL)->cache;
    uint64_t size = size_of_trees(ctx, list_of(ctx, cache));
    put_number(op->result, "freed", size);
    set_changed(op, size && !option(op, "dry-run"));
    return option(op, "dry-run") || remove_tree(ctx, cache);
}

static bool remove_release(Operation *op) {
    Context *ctx = op->ctx;
    if (option(op, "cache")) {
        return option(op, "argument") ? fail(ctx, ERR_USAGE, _("give one of them"), _("--cache takes no version"))
                                      : remove_cache(op);
    }
    const char *wanted = required_argument(op, _("the version"), "remove 9.5");
    const Home *home = wanted ? operation_home(op) : NULL;
    List releases = home && open_home(op, home) ? find_releases(op, home->store, wanted) : (List){0};
    if (!releases.count) {
        return false;
    }
    const Release *release = list_at(releases, 0);
    while (releases.count && ((const Release *)list_last(releases))->kind == RELEASE_TOOLKIT) {
        releases.count--;
    }
    if (!releases.count) {
        return fail(ctx, ERR_NOT_STORED, _("uninstall it as you installed it"),
                    _("\"%s\" is a toolkit that cudnnctl did not install"), release->folder);
    }
    if (releases.count > 1) {
        return fail(
            ctx, ERR_SEVERAL_RELEASES,
            str_format(ctx, _("name one as `cudnnctl list` does, for example: cudnnctl remove %s"), release->id),
            _("%zu stored releases match \"%s\""), releases.count, wanted);
    }
    Plan plan = {.ctx = ctx,
                 .change.summary =
                     RECORDED(str_format(ctx, _("removed %s from the store"), release_label(ctx, release)))};
    if (!check_unused(op, release) || !plan_unstoring(&plan, release) || !carry_out(op, home, &plan, false)) {
        return false;
    }
    put(op->result, "release", describe_release(ctx, release));
    if (plan.change.id) {
        add_note(op, str_format(ctx, _("its %s are kept for undo; free them with: cudnnctl history --forget %s"),
                                str_size(ctx, release->size), plan.change.id));
    }
    return true;
}

cudnnctl_result *cudnnctl_remove(const cudnnctl_request *request) {
    return operation_run(request, "remove", remove_release);
}
