#include "core/os/digest.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "places/apply.h"
#include "places/choose_place.h"
#include "places/choose_release.h"
#include "places/place.h"
#include "project/lock.h"
#include "project/pin.h"
#include "releases/store/store.h"

static bool pin(Operation *op, const Home *home, const Release *release) {
    Context *ctx = op->ctx;
    const char *folder = own_project_folder(ctx);
    const char *path = path_join(ctx, folder, PIN_NAME);
    List words = {0};
    if (!pin_read(ctx, path, &words) && ctx->error.code != ERR_BAD_PIN) {
        return false;
    }
    ctx_take_error(ctx);
    Plan plan = {.ctx = ctx,
                 .change.summary =
                     RECORDED(str_format(ctx, _("pinned %s for %s"), release_label(ctx, release), folder))};
    list_add(ctx, &plan.notes,
             _("`cudnnctl run` and `env` now give this project that version; `use --for` gives it to one environment "
               "without them"));
    put(op->result, "release", describe_release(ctx, release));
    put_text(op->result, "pin", path);
    return plan_content(&plan, path,
                        bytes_of(pin_text(ctx, words, pin_word(ctx, release->build.cudnn, release->build.cuda)))) &&
           carry_out(op, home, &plan, true);
}

// The user who owns that store may have changed it since they asked for this step.
static bool check_as_offered(Operation *op, const Release *release) {
    Context *ctx = op->ctx;
    const char *offered = option(op, "fingerprint");
    if (!check_release_trusted(ctx, release, offered ? WRITERS_ITS_OWNER : WRITERS_THIS_USER)) {
        return false;
    }
    bool same = !offered || (*offered && str_starts(release_fingerprint(ctx, release), offered));
    EACH (const PackageFile, file, offered ? release->files : (List){0}) {
        same &= file->link || path_is_inside(os_real_path(ctx, file->path), os_real_path(ctx, release->folder));
    }
    return same || fail(ctx, ERR_STORE_DAMAGED, _("install it again, which replaces the stored copy"),
                        _("\"%s\" changed while cudnnctl was working"), release->folder);
}

static bool use(Operation *op) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    const char *wanted = required_argument(op, _("the version"), "use 9.5 --for .venv");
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
    // Another user's manifest must not vouch for any file.
    if (home->machine_wide) {
        distrust_stamps(ctx);
    }
    List releases =
        find_releases(op, other_home ? home_at(ctx, other_home, false)->store : (own ? own : home)->store, wanted);
    const Target *target = releases.count ? choose_place(op, places, release_builds(ctx, releases)) : NULL;
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    const Release *release = ctx->error.code ? NULL : choose_release(op, releases, survey);
    if (!release || !check_as_offered(op, release) || !check_stored_copy(ctx, release, BY_SIZE)) {
        return false;
    }
    return target || option(op, "user") || option(op, "machine") ? store_and_place(op, home, release, survey, NULL)
                                                                 : pin(op, home, release);
}

cudnnctl_result *cudnnctl_use(const cudnnctl_request *request) {
    return operation_run(request, "use", use);
}
