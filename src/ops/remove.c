#include "ops/changing.h"
#include "ops/describe.h"

static bool check_unused(Context *ctx, const Release *release) {
    EACH (const Change, change, standing_placements(ctx, all_changes(ctx))) {
        if (str_equal(change->placement.release, release->id) && change->state == CHANGE_APPLIED) {
            return fail(ctx, "in-use", str_format(ctx, "take it out of there first: cudnnctl undo %s", change->id),
                        "%s is in use in \"%s\"", release_label(ctx, release), change->placement.folder);
        }
    }
    return true;
}

static bool remove_release(Operation *op) {
    Context *ctx = op->ctx;
    const char *wanted = required_argument(op, "the version", "remove 9.5");
    const Home *home = wanted ? operation_home(op) : NULL;
    List releases = home && open_home(op, home) ? find_releases(op, home->store, wanted) : (List){0};
    if (!releases.count) {
        return false;
    }
    const Release *release = list_at(releases, 0);
    if (releases.count > 1) {
        return fail(ctx, "several-releases",
                    str_format(ctx, "name one as `cudnnctl list` does, for example: cudnnctl remove %s", release->id),
                    "%zu stored releases match \"%s\"", releases.count, wanted);
    }
    Plan plan = {.ctx = ctx,
                 .change.summary = str_format(ctx, "removed %s from the store", release_label(ctx, release))};
    if (!check_unused(ctx, release) || !plan_unstoring(&plan, release) || !carry_out(op, home, &plan, false)) {
        return false;
    }
    put(op->result, "release", describe_release(ctx, release));
    if (plan.change.id) {
        add_note(op, str_format(ctx, "its %s are kept for undo; free them with: cudnnctl history --forget %s",
                                str_size(ctx, release->size), plan.change.id));
    }
    return true;
}

cudnnctl_result *cudnnctl_remove(const cudnnctl_request *request) {
    return operation_run(request, remove_release);
}
