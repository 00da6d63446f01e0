#include "ops/changing.h"
#include "ops/describe.h"
#include "os/system.h"
#include "project/lock.h"
#include "project/pin.h"

static bool pin(Operation *op, const Home *home, const Release *release) {
    Context *ctx = op->ctx;
    const char *folder = own_project_folder(ctx);
    const char *path = path_join(ctx, folder, PIN_NAME);
    List words = {0};
    if (!pin_read(ctx, path, &words) && !str_equal(ctx->error.code, "bad-pin")) {
        return false;
    }
    ctx_take_error(ctx);
    Plan plan = {.ctx = ctx,
                 .change.summary = str_format(ctx, "pinned %s for %s", release_label(ctx, release), folder)};
    list_add(ctx, &plan.notes,
             "`cudnnctl run` and `env` now give this project that version; `use --for` gives it to one environment "
             "without them");
    put(op->result, "release", describe_release(ctx, release));
    put_text(op->result, "pin", path);
    return plan_content(&plan, path, bytes_of(pin_text(ctx, words, pin_word(ctx, release->cudnn, release->cuda)))) &&
           carry_out(op, home, &plan, true);
}

static bool use(Operation *op) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    const char *wanted = required_argument(op, "the version", "use 9.5 --for .venv");
    List places = {0};
    if (!wanted || !find_places(op, machine, &places)) {
        return false;
    }
    const Home *home = operation_home(op);
    if (!open_home(op, home)) {
        return false;
    }
    const char *other_home = typed_path(op, option(op, "from-store"));
    const Home *own = user_home(ctx);
    List releases =
        find_releases(op, other_home ? home_at(ctx, other_home, false)->store : (own ? own : home)->store, wanted);
    const Target *target = releases.count ? choose_place(op, places, releases) : NULL;
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    const Release *release = ctx->error.code ? NULL : choose_release(op, releases, survey);
    if (!release || !check_stored_copy(ctx, release)) {
        return false;
    }
    return target || option(op, "user") || option(op, "machine") ? store_and_place(op, home, release, survey, NULL)
                                                                 : pin(op, home, release);
}

cudnnctl_result *cudnnctl_use(const cudnnctl_request *request) {
    return operation_run(request, use);
}
