#include "core/catalog/drivers.h"
#include "core/catalog/releases.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/rules/diagnose.h"
#include "places/apply.h"
#include "places/choose_release.h"
#include "project/current_lock.h"
#include "project/locked_files.h"
#include "project/pin.h"
#include "releases/acquire.h"
#include "releases/sources.h"

typedef struct {
    Operation *op;
    const Home *home;
    const Lock *lock;
    const Target *target; // NULL when the project has no environment
    Network *network;
    List folders; // where archives may be at hand
    List drift;
    Plan plan;
    bool trusts_project; // the user has said so
} Sync;

static void drift(Sync *sync, const char *sentence) {
    list_add(sync->op->ctx, &sync->drift, sentence);
}

static bool is_locked(const Sync *sync, const Release *release, bool of_cuda) {
    Context *ctx = sync->op->ctx;
    List files = lock_files(ctx, sync->lock, os_platform(), of_cuda);
    List ingredients = {0};
    bool from_locked_file = false;
    EACH (const Offer, file, files) {
        Ingredient *ingredient = NEW(ctx, Ingredient);
        ingredient->sha256 = file->sha256;
        list_add(ctx, &ingredients, ingredient);
        from_locked_file |= str_equal(file->sha256, release->source.sha256);
    }
    if (of_cuda) {
        return release->build.is_cuda && version_agrees(release->build.cuda, sync->lock->cuda) &&
               (release->kind == RELEASE_TOOLKIT || release_has_ingredients(release, ingredients));
    }
    return !release->build.is_cuda && version_agrees(release->build.cudnn, sync->lock->cudnn) &&
           !version_conflicts(release->build.cuda, sync->lock->variant) && (from_locked_file || !files.count);
}

// Every byte is checked again. Records the drift when there is none.
static const Release *whole_release(Sync *sync, bool of_cuda) {
    Context *ctx = sync->op->ctx;
    const char *word =
        of_cuda ? pin_word(ctx, (Version){0}, sync->lock->cuda) : pin_word(ctx, sync->lock->cudnn, sync->lock->variant);
    const char *problem = _("is not installed");
    EACH (const Release, release, find_releases(sync->op, sync->home->store, word)) {
        if (is_locked(sync, release, of_cuda) && release_is_whole(ctx, release, BY_BYTES)) {
            return release;
        }
        problem = is_locked(sync, release, of_cuda) || release->problem
                      ? _("is damaged in the store")
                      : _("is stored, but not from the locked archive");
    }
    ctx_take_error(ctx);
    drift(sync, str_format(ctx, "%s %s %s", of_cuda ? "CUDA" : "cuDNN",
                           version_text(ctx, of_cuda ? sync->lock->cuda : sync->lock->cudnn), problem));
    return NULL;
}

// A cloned repository can bring both an archive and the hash that vouches for it.
static const Offer *reach(Sync *sync, List alternatives) {
    Operation *op = sync->op;
    const Offer *file = reach_locked_file(op, sync->home, sync->network, alternatives, sync->folders);
    if (!file || file->url) {
        return file;
    }
    const char *warning =
        str_format(op->ctx, _("only the lock vouches for %s: its hash is not among NVIDIA's known ones"), file->name);
    json_t *question =
        new_question(op, _("Their code will run inside your programs. Do you trust this project's archives?"));
    put(question, "notes", json_texts(list_of(op->ctx, warning)));
    bool trusted = official_by_hash(op->ctx, file->sha256) || path_is_inside(file->path, sync->network->cache) ||
                   option(op, "dry-run");
    if (!trusted && !sync->trusts_project) {
        sync->trusts_project =
            confirm(op, question, (Error){ERR_HASH_UNKNOWN, warning, _("if you trust this project, add --yes")});
    }
    return trusted || sync->trusts_project ? file : NULL;
}

static bool install_locked(Sync *sync, bool of_cuda, const Release **release) {
    Operation *op = sync->op;
    Context *ctx = op->ctx;
    List files = lock_files(ctx, sync->lock, os_platform(), of_cuda);
    CudaOrder order = {.platform = os_platform(), .version = sync->lock->cuda};
    bool for_building = false;
    if (!files.count) {
        const char *word = list_at(lock_words(ctx, sync->lock), of_cuda);
        return fail(ctx, ERR_NOT_AVAILABLE,
                    str_format(ctx, _("run `cudnnctl install %s`, and then `cudnnctl lock`"), word),
                    _("the lock has no archive of %s for %s"), word, platform_label(os_platform()));
    }
    for (size_t i = 0; i < (of_cuda ? files.count : 1); i++) {
        const Offer *file = reach(sync, of_cuda ? list_of(ctx, files.items[i]) : files);
        if (!file) {
            return false;
        }
        for_building |= str_equal(file->component, "cuda_nvcc");
        list_add(ctx, &order.offers, file);
    }
    if (option(op, "dry-run")) {
        return true;
    }
    Fetch fetch = of_cuda ? acquire_cuda(op, sync->home, sync->network, &order, for_building, release)
                          : acquire_cudnn(op, sync->home, sync->network, list_at(order.offers, 0), release);
    return fetch_require(ctx, fetch) && plan_storing(&sync->plan, *release);
}

// The project's own environment, and only if it really lies inside the project.
static const Target *environment_to_sync(Sync *sync, Machine *machine) {
    Context *ctx = sync->op->ctx;
    if (option(sync->op, "for")) {
        return target_find(machine, option(sync->op, "for"), typed_path(sync->op, option(sync->op, "for")));
    }
    const Target *target = project_environment(machine, sync->lock->folder, CHOSEN_IN_PROJECT);
    const char *root = os_real_path(ctx, sync->lock->folder);
    if (!target) {
        return NULL;
    }
    List places = machine_find(machine, target->python->site, HOOK_PACKAGE "/*");
    list_add(ctx, &places, existing_ancestor(ctx, path_join(ctx, target->python->site, HOOK_PACKAGE)));
    EACH (const char, place, places) {
        if (!path_is_inside(os_real_path(ctx, place), root)) {
            add_note(sync->op,
                     str_format(ctx,
                                _("%s leads out of the project, and was left alone; name it with --for if you mean it"),
                                target->path));
            return NULL;
        }
    }
    return target;
}

static bool plan_environment(Sync *sync, const Survey *survey, const Release *release) {
    Context *ctx = sync->op->ctx;
    size_t steps = sync->plan.change.steps.count;
    if (!survey || !release ||
        (release->build.is_cuda &&
         framework_bundling(survey->machine, survey->frameworks, sync->lock->cudnn.part[0]))) {
        return true;
    }
    if (!plan_placement(&sync->plan, survey, release, false)) {
        Error error = ctx->error;
        if (error.code != ERR_BUNDLED_CUDNN) {
            return false;
        }
        add_note(sync->op, ctx_take_error(ctx).message);
    }
    if (steps < sync->plan.change.steps.count) {
        drift(sync, str_format(ctx, _("%s does not have %s"), survey->target->path, release_label(ctx, release)));
    }
    return true;
}

static void judge_driver_age(Sync *sync, Machine *machine) {
    Context *ctx = sync->op->ctx;
    const char *minimum = cuda_minimum_driver(ctx, sync->lock->cuda, machine->platform.system);
    const char *driver = survey_driver(machine).version;
    if (!driver) {
        add_note(sync->op, str_format(ctx, _("no driver was found, so it was not checked against the minimum of %s"),
                                      str_or(minimum, _("that CUDA"))));
    } else if (version_compare(version_parse(driver), version_parse(minimum)) < 0) {
        drift(sync,
              str_format(
                  ctx,
                  _("the driver is %s, and this project needs %s or newer: get it from https://www.nvidia.com/drivers"),
                  driver, minimum));
        raise_status(sync->op, CUDNNCTL_PROBLEM);
    }
}

static bool compare_and_plan(Sync *sync, bool only_checks) {
    Context *ctx = sync->op->ctx;
    Machine *machine = operation_machine(sync->op);
    const Target *target = sync->target = environment_to_sync(sync, machine);
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    for (int of_cuda = sync->lock->cuda.count > 1; !ctx->error.code && of_cuda >= 0; of_cuda--) {
        const Release *release = whole_release(sync, of_cuda);
        if ((!release && !only_checks && !install_locked(sync, of_cuda, &release)) ||
            !plan_environment(sync, survey, release)) {
            return false;
        }
    }
    size_t steps = sync->plan.change.steps.count;
    if (ctx->error.code || !plan_pin_to_lock(&sync->plan, sync->lock)) {
        return false;
    }
    drift(sync, steps < sync->plan.change.steps.count ? _(".cudnnctl-version names other versions") : NULL);
    judge_driver_age(sync, machine);
    return true;
}

// A lock covers only some of what a program needs.
static void note_other_errors(Sync *sync) {
    Operation *op = sync->op;
    Machine *machine = operation_machine(op);
    const Target *target = sync->target ? target_find(machine, sync->target->path, sync->target->path) : NULL;
    EACH (const Finding, finding, target ? diagnose(survey_take(machine, target, false)).findings.items : (List){0}) {
        if (finding->severity == SEVERITY_ERROR) {
            add_note(op, str_format(op->ctx, _("the project will not run yet: %s; `cudnnctl doctor` tells more"),
                                    finding->message));
            return;
        }
    }
}

static bool sync_project(Operation *op) {
    Context *ctx = op->ctx;
    bool only_checks = option(op, "check") != NULL;
    Sync sync = {.op = op, .home = operation_home(op), .lock = read_project_lock(op), .plan = {.ctx = ctx}};
    set_changed(op, false);
    if (!sync.home || !sync.lock || (!only_checks && !open_home(op, sync.home))) {
        return false;
    }
    sync.network = operation_network(op, sync.home, NULL);
    sync.folders = list_of(ctx, str_or(option(op, "vendor"), NULL) ? typed_path(op, option(op, "vendor")) : NULL);
    list_add(ctx, &sync.folders, path_join(ctx, sync.lock->folder, str_or(sync.lock->vendor, "tools")));
    sync.plan.change.summary = RECORDED(str_format(ctx, _("synced %s"), sync.lock->folder));
    put_text(op->result, "path", path_join(ctx, sync.lock->folder, LOCK_NAME));
    put_version(ctx, op->result, "cudnn", sync.lock->cudnn);
    put_version(ctx, op->result, "cuda", sync.lock->cuda);
    if (!compare_and_plan(&sync, only_checks)) {
        return false;
    }
    put(op->result, "drift", json_texts(sync.drift));
    put_flag(op->result, "check", only_checks);
    raise_status(op, only_checks && sync.drift.count ? CUDNNCTL_PROBLEM : CUDNNCTL_FINE);
    if (!only_checks && !carry_out(op, sync.home, &sync.plan, true)) {
        return false;
    }
    if (!sync.drift.count || op->changed) {
        note_other_errors(&sync);
    }
    return true;
}

cudnnctl_result *cudnnctl_sync(const cudnnctl_request *request) {
    return operation_run(request, "sync", sync_project);
}
