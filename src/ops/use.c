#include "ops/changing.h"

static bool use(Operation *op) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    const char *wanted = required_argument(op, "the version", "use 9.5 --for .venv");
    List places = {0};
    if (!wanted || !find_places(op, machine, &places)) {
        return false;
    }
    if (!places.count) {
        return fail(ctx, "usage", "add --for TARGET or --toolkit auto", "say where to use cuDNN %s", wanted);
    }
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    const char *other_home = typed_path(op, option(op, "from-store"));
    List releases = find_releases(op, other_home ? home_at(ctx, other_home, false)->store : home->store, wanted);
    const Target *target = releases.count ? choose_place(op, places, releases) : NULL;
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    const Release *release = survey ? choose_release(op, releases, survey) : NULL;
    if (!release) {
        return false;
    }
    if (!release_is_whole(ctx, release, false)) {
        return fail(ctx, "store-damaged", "install its archive again, which replaces the stored copy",
                    "the stored copy \"%s\" cannot be used: %s", release->folder,
                    str_or(release->problem, "a file is missing or has changed"));
    }
    return store_and_place(op, home, release, survey, NULL);
}

cudnnctl_result *cudnnctl_use(const cudnnctl_request *request) {
    return operation_run(request, use);
}
