#include "catalog/releases.h"
#include "ops/changing.h"
#include "ops/downloading.h"
#include "ops/examining.h"
#include "ops/locked_files.h"
#include "ops/selection.h"
#include "os/system.h"
#include "project/exports.h"
#include "project/variables.h"

#include <string.h>

static const Platform platforms[] = {{SYSTEM_WINDOWS, ARCH_X86_64}, {SYSTEM_LINUX, ARCH_X86_64}};

typedef struct {
    Operation *op;
    const Home *home;
    Network *network;
    Lock *lock;
    const Lock *earlier;
    List folders; // where archives may be at hand
} Locking;

static void add_file(Locking *locking, Offer file) {
    EACH (const Offer, known, locking->lock->files) {
        if (str_equal(known->sha256, file.sha256)) {
            return;
        }
    }
    // A repack may have any name, and a lock holds only plain ones.
    if (file.sha256 && !(path_is_plain(locking->op->ctx, file.name))) {
        file.name = str_format(locking->op->ctx, "cudnn-%.12s.archive", file.sha256);
    }
    file.url = NULL;
    file.version = str_equal(file.component, "cudnn") ? locking->lock->cudnn : locking->lock->cuda;
    file.cuda = locking->lock->variant;
    if (file.sha256) {
        offer_add(locking->op->ctx, &locking->lock->files, file);
    }
}

static bool is_locked_build(const Lock *lock, Version cudnn, Version variant) {
    return version_agrees(cudnn, lock->cudnn) && !version_conflicts(variant, lock->variant);
}

static void add_offers(Locking *locking, List offers) {
    EACH (const Offer, offer, offers) {
        if (is_locked_build(locking->lock, offer->version, offer->cuda)) {
            add_file(locking, *offer);
        }
    }
}

// Archives that the user has put beside the others count too, which is how a repack gets in for the other system.
static void add_files_at_hand(Locking *locking, Platform platform) {
    Context *ctx = locking->op->ctx;
    EACH (const char, path, machine_find(operation_machine(locking->op), list_at(locking->folders, 0), "*cudnn*")) {
        NameClaims claims = name_claims(ctx, path_name(path));
        if (is_locked_build(locking->lock, claims.cudnn, claims.cuda) && claims.platform.system == platform.system &&
            claims.platform.arch <= platform.arch && os_stat(ctx, path).kind == FILE_REGULAR) {
            add_file(locking, (Offer){.component = "cudnn",
                                      .name = path_name(path),
                                      .sha256 = hash_file(ctx, path),
                                      .platform = platform});
        }
    }
}

static void add_cudnn_files(Locking *locking, const Release *release, Platform platform) {
    Context *ctx = locking->op->ctx;
    const Lock *lock = locking->lock;
    Supplier own = str_match(release->source_name, "*.whl") ? FROM_INDEX : FROM_NVIDIA;
    if (platform_equal(platform, release->platform)) {
        const char *official = cell(official_by_hash(ctx, release->source_sha256), "file");
        const char *path = release->source_path && release->source_sha256 &&
                                   str_equal(hash_file(ctx, release->source_path), release->source_sha256)
                               ? release->source_path
                               : NULL;
        ctx_take_error(ctx);
        add_file(locking, (Offer){.component = "cudnn",
                                  .name = str_or(official, release->source_name),
                                  .sha256 = release->source_sha256,
                                  .platform = platform,
                                  .path = option(locking->op, "vendor") ? path : NULL});
    }
    add_files_at_hand(locking, platform);
    add_offers(locking, locking->earlier ? lock_files(ctx, locking->earlier, platform, false) : (List){0});
    add_offers(locking, known_cudnn_offers(locking->network, own, platform));
    add_offers(locking, known_cudnn_offers(locking->network, own == FROM_INDEX ? FROM_NVIDIA : FROM_INDEX, platform));
    List offers = {0};
    if (!lock_files(ctx, lock, platform, false).count &&
        cudnn_offers(locking->network, own, lock->cudnn, lock->variant, platform, &offers)) {
        add_offers(locking, offers);
    }
    ctx_take_error(ctx);
}

static void add_cuda_files(Locking *locking, const Release *release, Platform platform) {
    Context *ctx = locking->op->ctx;
    CudaOrder order = release->ingredients.count ? (CudaOrder){.wanted = release->cuda, .platform = platform}
                                                 : whole_cuda_order(ctx, release->cuda, platform, false);
    Supplier supplier = FROM_NVIDIA;
    EACH (const Ingredient, ingredient, release->ingredients) {
        supplier = str_match(ingredient->name, "*.whl") ? FROM_INDEX : supplier;
        list_add(ctx, &order.optional, table_find(ctx, "cuda_components.tsv", "archive", ingredient->component));
        if (platform_equal(platform, release->platform) && ingredient->component) {
            add_file(locking, (Offer){.component = ingredient->component,
                                      .name = ingredient->name,
                                      .sha256 = ingredient->sha256,
                                      .platform = platform});
        }
    }
    bool as_before = locking->earlier && version_agrees(locking->earlier->cuda, release->cuda) &&
                     lock_files(ctx, locking->earlier, platform, true).count;
    if (!lock_files(ctx, locking->lock, platform, true).count &&
        (as_before || (release->cuda.count > 2 && cuda_offers(locking->network, supplier, &order)))) {
        EACH (const Offer, offer, as_before ? lock_files(ctx, locking->earlier, platform, true) : order.offers) {
            add_file(locking, *offer);
        }
    }
    ctx_take_error(ctx);
}

static json_t *record_seen(Context *ctx, const Survey *survey) {
    json_t *seen = json_keep(ctx, json_object());
    const Prediction *run = list_at(predict_runs(survey), 0);
    put_text(seen, "platform", platform_name(survey->machine->platform));
    put_text(seen, "driver", survey->driver.version);
    json_t *frameworks = put_array(seen, "frameworks");
    EACH (const Framework, framework, survey->frameworks) {
        json_t *record = append_object(frameworks);
        put_text(record, "name", framework->label);
        put_version(ctx, record, "version", framework->version);
        put_version(ctx, record, "cuda", framework->cuda);
        put_text(record, "loads_cudnn", NULL);
        EACH (const CudnnSet, set, run->sets) {
            if (set->user == framework && set->front->path) {
                put_version(ctx, record, "loads_cudnn", set->release);
            }
        }
    }
    return seen;
}

// With nothing pinned: what cudnnctl has placed for the target, else what the target loads, else the only stored
// release.
static const Release *release_in_use(Operation *op, const Home *home, const Survey *survey, bool of_cuda) {
    Context *ctx = op->ctx;
    List stored = store_releases(ctx, home->store);
    EACH (const Placement, placement, standing_placements(ctx, all_changes(ctx))) {
        EACH (const Release, release, path_equal(placement->folder, survey->target->folder) ? stored : (List){0}) {
            if (release->is_cuda == of_cuda && str_equal(release->id, placement->release)) {
                return release;
            }
        }
    }
    EACH (const CudnnSet, set, of_cuda ? (List){0} : ((const Prediction *)list_at(predict_runs(survey), 0))->sets) {
        const Load *part = set->parts.count ? list_at(set->parts, 0) : set->front;
        const Copy *copy = part->path ? copy_in(survey->machine, path_parent(ctx, part->path), set->major) : NULL;
        if (copy && copy->version.count >= 3 && copy->cuda.count) {
            Release *release = NEW(ctx, Release);
            *release = (Release){.cudnn = copy->version, .cuda = copy->cuda};
            return release;
        }
    }
    const Release *only = stored.count == 1 ? list_at(stored, 0) : NULL;
    return only && !only->is_cuda && !of_cuda ? only : NULL;
}

static bool vendor_file(Locking *locking, Plan *plan, List alternatives) {
    Context *ctx = plan->ctx;
    const Offer *file = reach_locked_file(locking->op, locking->home, locking->network, alternatives, locking->folders);
    if (file && file->url) {
        put_download(locking->op, locking->network, file);
    }
    const char *folder = list_at(locking->folders, 0);
    return file &&
           (!file->path || path_equal(path_parent(ctx, file->path), folder) ||
            plan_stored_file(
                plan, path_join(ctx, folder, file->name),
                &(PackageFile){.path = file->path, .sha256 = file->sha256, .size = os_stat(ctx, file->path).size},
                false));
}

static bool plan_vendoring(Locking *locking, Plan *plan) {
    Context *ctx = plan->ctx;
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        List alternatives = lock_files(ctx, locking->lock, platforms[i], false);
        if (alternatives.count && !vendor_file(locking, plan, alternatives)) {
            return false;
        }
        EACH (const Offer, file, lock_files(ctx, locking->lock, platforms[i], true)) {
            if (!vendor_file(locking, plan, list_of(ctx, file))) {
                return false;
            }
        }
    }
    return true;
}

static bool choose_vendor_folder(Locking *locking) {
    Context *ctx = locking->op->ctx;
    Lock *lock = locking->lock;
    const char *typed = option(locking->op, "vendor");
    lock->vendor = locking->earlier ? locking->earlier->vendor : NULL;
    const char *folder =
        typed && *typed ? typed_path(locking->op, typed) : path_join(ctx, lock->folder, str_or(lock->vendor, "tools"));
    if (!(typed && *typed) &&
        !path_is_inside(os_real_path(ctx, existing_ancestor(ctx, folder)), os_real_path(ctx, lock->folder))) {
        return fail(ctx, "bad-lock", "name the folder yourself, with --vendor DIR", "\"%s\" leads out of the project",
                    folder);
    }
    // A share is named again to sync, since a lock may not point outside its project.
    if (typed) {
        bool inside = path_is_inside(folder, lock->folder) && !path_equal(folder, lock->folder);
        lock->vendor = inside ? str_replace(ctx, folder + strlen(lock->folder) + 1, "\\", "/") : NULL;
    }
    locking->folders = list_of(ctx, folder);
    list_add(ctx, &locking->folders, lock->folder);
    return true;
}

static bool gather(Locking *locking, const Selection *selection) {
    Operation *op = locking->op;
    Context *ctx = op->ctx;
    const Survey *survey = open_survey(op, option(op, "for"), true);
    const Release *cudnn = selection->cudnn.release || !survey ? selection->cudnn.release
                                                               : release_in_use(op, locking->home, survey, false);
    const Release *cuda =
        selection->cuda.release || !survey ? selection->cuda.release : release_in_use(op, locking->home, survey, true);
    if (!survey || !cudnn) {
        return fail(ctx, "nothing-selected", "pin one first with `cudnnctl use VERSION`, or add --with VERSION",
                    "no version of cuDNN is chosen here");
    }
    Lock *lock = locking->lock;
    lock->cudnn = cudnn->cudnn;
    lock->variant = cudnn->cuda;
    lock->cuda = cuda ? cuda->cuda : version_cut(cudnn->cuda, 1);
    lock->seen = record_seen(ctx, survey);
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        add_cudnn_files(locking, cudnn, platforms[i]);
        if (cuda) {
            add_cuda_files(locking, cuda, platforms[i]);
        }
        if (!lock_files(ctx, lock, platforms[i], false).count ||
            (cuda && !lock_files(ctx, lock, platforms[i], true).count)) {
            add_note(op, str_format(ctx, "no archive of %s is known for %s, so sync cannot install it there",
                                    lock_files(ctx, lock, platforms[i], false).count ? "that CUDA" : "that cuDNN",
                                    platform_label(platforms[i])));
        }
    }
    if (cudnn->platform.arch && cudnn->platform.arch != ARCH_X86_64) {
        add_cudnn_files(locking, cudnn, cudnn->platform);
    }
    return true;
}

static void put_lock(Operation *op, const Lock *lock, const char *path) {
    put_text(op->result, "path", path);
    put_version(op->ctx, op->result, "cudnn", lock->cudnn);
    put_version(op->ctx, op->result, "cuda", lock->cuda);
}

static bool export(Operation *op, const Home *home, Network *network) {
    Context *ctx = op->ctx;
    const Lock *lock = read_project_lock(op);
    Export file;
    if (!lock || !lock_export(network, lock, option(op, "export"), &file)) {
        return false;
    }
    const char *path =
        option(op, "output") ? typed_path(op, option(op, "output")) : path_join(ctx, lock->folder, file.name);
    Plan plan = {.ctx = ctx, .change.summary = str_format(ctx, "wrote %s", path)};
    put_lock(op, lock, path);
    put_text(op->result, "text", file.text);
    return plan_content(&plan, path, bytes_of(file.text)) && carry_out(op, home, &plan, false);
}

static bool write_lock(Operation *op) {
    Context *ctx = op->ctx;
    Locking locking = {.op = op, .home = operation_home(op), .lock = NEW(ctx, Lock)};
    if (!open_home(op, locking.home)) {
        return false;
    }
    locking.network = operation_network(op, locking.home, NULL);
    if (option(op, "export")) {
        return export(op, locking.home, locking.network);
    }
    const char *folder = locking.lock->folder = own_project_folder(ctx);
    const char *path = path_join(ctx, folder, LOCK_NAME);
    locking.earlier = os_stat(ctx, path).kind == FILE_REGULAR ? lock_read(ctx, folder) : NULL;
    bool replaces_damaged = str_equal(ctx->error.code, "bad-lock") && option(op, "with");
    if (replaces_damaged) {
        ctx_take_error(ctx);
    }
    Selection selection;
    Plan plan = {.ctx = ctx};
    if (ctx->error.code || !select_versions(op, os_variable(ctx, WITH_VARIABLE), !replaces_damaged, &selection) ||
        !choose_vendor_folder(&locking) || !gather(&locking, &selection) ||
        (option(op, "vendor") && !plan_vendoring(&locking, &plan))) {
        return false;
    }
    plan.change.summary = str_format(ctx, "locked cuDNN %s for %s", version_text(ctx, locking.lock->cudnn), folder);
    put_lock(op, locking.lock, path);
    return plan_content(&plan, path, bytes_of(lock_text(ctx, locking.lock))) && plan_pin_to_lock(&plan, locking.lock) &&
           carry_out(op, locking.home, &plan, !replaces_damaged);
}

cudnnctl_result *cudnnctl_lock(const cudnnctl_request *request) {
    return operation_run(request, write_lock);
}
