#include "commands/install_version.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "places/apply.h"
#include "places/choose_place.h"
#include "places/choose_release.h"
#include "places/place.h"
#include "releases/intake.h"

#include <string.h>

static List builds_for_cuda(Context *ctx, List packages, Version cuda) {
    List builds = {0};
    EACH (const Package, package, packages) {
        if (!version_conflicts(cuda_series(cuda), package->build.cuda)) {
            list_add(ctx, &builds, &package->build);
        }
    }
    return builds;
}

static const Package *choose_package(Operation *op, const Intake *intake, List candidates, const Survey *survey) {
    Context *ctx = op->ctx;
    const BuildId *chosen = choose_build(op, candidates, survey);
    EACH (const BuildId, other, chosen ? candidates : (List){0}) {
        if (version_conflicts(other->cudnn, chosen->cudnn) && platform_equal(other->platform, chosen->platform)) {
            fail(ctx, ERR_SEVERAL_RELEASES, _("unpack it, and give cudnnctl the folder of the one that you want"),
                 _("\"%s\" holds both cuDNN %s and %s"), intake->source.path, version_text(ctx, other->cudnn),
                 version_text(ctx, chosen->cudnn));
            return NULL;
        }
    }
    EACH (const Package, package, chosen ? intake->packages : (List){0}) {
        if (&package->build == chosen) {
            return intake_check_package(op, intake, package) ? package : NULL;
        }
    }
    return NULL;
}

static bool check_runs_here(Context *ctx, const Intake *intake, const Package *package) {
    Platform here = os_platform();
    return platform_equal(package->build.platform, here) ||
           fail(ctx, ERR_WRONG_PLATFORM, str_format(ctx, _("download the archive for %s"), platform_name(here)),
                _("\"%s\" is cuDNN for %s, but this computer is %s"), intake->source.path,
                platform_label(package->build.platform), platform_label(here));
}

static const char *storing_command(Context *ctx, const Intake *intake, const Package *package) {
    const char *hash = intake->vouched_for ? str_format(ctx, " --sha256 %s", intake->origin.sha256) : "";
    const char *cuda = intake->packages.count > 1 && package->build.cuda.count
                           ? str_format(ctx, " --cuda %s", version_text(ctx, package->build.cuda))
                           : "";
    return str_format(ctx, "cudnnctl install %s%s%s --yes", shell_quote(ctx, os_platform().system, intake->source.path),
                      hash, cuda);
}

static bool install_unpacked(Operation *op, const Home *home, const Intake *intake, List candidates, List places,
                             const char *scratch) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    const Target *target = choose_place(op, places, candidates);
    if (places.count && !target) {
        return false;
    }
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    const Package *package = choose_package(op, intake, candidates, survey);
    if (!package || (!target && !check_runs_here(ctx, intake, package))) {
        return false;
    }
    // A wrong place is a better thing to be told than an unknown hash.
    if ((survey && !placement_check(ctx, survey, package->build, option(op, "replace-bundled") != NULL)) ||
        !intake_accept_origin(op, intake, package)) {
        return false;
    }
    Draft draft = intake_draft(intake, package);
    const Release *release = store_stage(ctx, home->store, &draft, scratch);
    if (!release) {
        return false;
    }
    if (!target) {
        target = suggest_place(op, machine, release);
    }
    if (target && !survey) {
        survey = survey_take(machine, target, false);
    }
    return store_and_place(op, home, release, survey, storing_command(ctx, intake, package));
}

static bool install(Operation *op) {
    Context *ctx = op->ctx;
    Intake intake;
    Version cuda;
    List places = {0};
    const Home *home = operation_home(op);
    const char *wanted = required_argument(op, _("the version or archive is missing"), "install 9.5 --for .venv");
    if (!wanted || !home || !cuda_option(op, &cuda) || !find_places(op, operation_machine(op), &places)) {
        return false;
    }
    bool is_cuda;
    bool is_version = (wanted_version(ctx, wanted, &is_cuda).count || str_match(wanted, "latest")) &&
                      os_stat(ctx, typed_path(op, wanted)).kind == FILE_ABSENT;
    if (str_match(wanted, "cudnn|cuda") && os_stat(ctx, typed_path(op, wanted)).kind == FILE_ABSENT) {
        return fail(
            ctx, ERR_USAGE,
            _("`cudnnctl fix` chooses for you; or for example: cudnnctl install latest, or cudnnctl install cuda@12"),
            _("\"%s\" needs a version"), wanted);
    }
    if (!(is_version && is_cuda) && !confirm_cudnn_is_wanted(op, operation_machine(op))) {
        return false;
    }
    if (is_version) {
        return install_version(op, home, wanted, strchr(wanted, '+') ? version_find(strchr(wanted, '+')) : cuda,
                               places);
    }
    if (!intake_open(op, &intake) || !open_home(op, home) || !intake_find_stored(op, &intake, home->store)) {
        return false;
    }
    const char *scratch = make_scratch_folder(ctx, option(op, "dry-run") ? os_temp_folder(ctx) : home->staging);
    if (!scratch || (!intake.packages.count && !intake_unpack(op, &intake, scratch, true))) {
        return false;
    }
    List candidates = builds_for_cuda(ctx, intake.packages, cuda);
    if (!candidates.count) {
        return fail(ctx, ERR_CUDNN_BUILT_FOR_OTHER_CUDA, _("leave out --cuda, or download the archive for that CUDA"),
                    _("\"%s\" has no cuDNN built for CUDA %s"), intake.source.path, version_text(ctx, cuda));
    }
    return install_unpacked(op, home, &intake, candidates, places, scratch);
}

cudnnctl_result *cudnnctl_install(const cudnnctl_request *request) {
    return operation_run(request, "install", install);
}
