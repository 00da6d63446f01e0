// What goes into a lock.
#include "project/lock_contents.h"
#include "core/catalog/releases.h"
#include "core/os/digest.h"
#include "diagnosis/report.h"
#include "places/uses.h"
#include "releases/acquire.h"
#include "releases/sources.h"

const Platform locked_platforms[LOCKED_PLATFORMS] = {{SYSTEM_WINDOWS, ARCH_X86_64}, {SYSTEM_LINUX, ARCH_X86_64}};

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

// `release` is NULL for a cuDNN that is not in the store.
static void add_cudnn_files(Locking *locking, const Release *release, Platform platform) {
    Context *ctx = locking->op->ctx;
    const Lock *lock = locking->lock;
    Supplier own = release && str_match(release->source.name, "*.whl") ? FROM_INDEX : FROM_NVIDIA;
    if (release && platform_equal(platform, release->build.platform)) {
        const char *official = cell(official_by_hash(ctx, release->source.sha256), "file");
        const char *path = release->source.path && release->source.sha256 &&
                                   str_equal(hash_file(ctx, release->source.path), release->source.sha256)
                               ? release->source.path
                               : NULL;
        ctx_take_error(ctx);
        add_file(locking, (Offer){.component = "cudnn",
                                  .name = str_or(official, release->source.name),
                                  .sha256 = release->source.sha256,
                                  .platform = platform,
                                  .path = option(locking->op, "vendor") ? path : NULL});
    }
    add_files_at_hand(locking, platform);
    ctx_take_error(ctx); // a file that cannot be read is left out
    add_offers(locking, locking->earlier ? lock_files(ctx, locking->earlier, platform, false) : (List){0});
    add_offers(locking, known_cudnn_offers(locking->network, own, platform));
    add_offers(locking, known_cudnn_offers(locking->network, own == FROM_INDEX ? FROM_NVIDIA : FROM_INDEX, platform));
    List offers = {0};
    if (!lock_files(ctx, lock, platform, false).count &&
        cudnn_offers(locking->network, own, lock->cudnn, lock->variant, platform, &offers).status == FETCH_FOUND) {
        add_offers(locking, offers);
    }
}

static void add_cuda_files(Locking *locking, const Release *release, Platform platform) {
    Context *ctx = locking->op->ctx;
    CudaOrder order = release->source.ingredients.count
                          ? (CudaOrder){.wanted = release->build.cuda, .platform = platform}
                          : whole_cuda_order(ctx, release->build.cuda, platform, false);
    Supplier supplier = FROM_NVIDIA;
    EACH (const Ingredient, ingredient, release->source.ingredients) {
        supplier = str_match(ingredient->name, "*.whl") ? FROM_INDEX : supplier;
        list_add(ctx, &order.optional, table_find(ctx, "cuda_components.tsv", "archive", ingredient->component));
        if (platform_equal(platform, release->build.platform) && ingredient->component) {
            add_file(locking, (Offer){.component = ingredient->component,
                                      .name = ingredient->name,
                                      .sha256 = ingredient->sha256,
                                      .platform = platform});
        }
    }
    bool as_before = locking->earlier && version_agrees(locking->earlier->cuda, release->build.cuda) &&
                     lock_files(ctx, locking->earlier, platform, true).count;
    if (!lock_files(ctx, locking->lock, platform, true).count &&
        (as_before ||
         (release->build.cuda.count > 2 && cuda_offers(locking->network, supplier, &order).status == FETCH_FOUND))) {
        EACH (const Offer, offer, as_before ? lock_files(ctx, locking->earlier, platform, true) : order.offers) {
            add_file(locking, *offer);
        }
    }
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

typedef struct {
    Version cudnn, cuda;
    const Release *release; // NULL when the target loads a copy that is not in the store
} InUse;

static InUse using_release(const Release *release) {
    if (!release) {
        return (InUse){0};
    }
    return (InUse){release->build.cudnn, release->build.cuda, release};
}

// With nothing pinned: what cudnnctl has placed for the target, else what the target loads, else the only stored
// release.
static InUse find_in_use(Operation *op, const Home *home, const Survey *survey, bool of_cuda) {
    Context *ctx = op->ctx;
    List stored = store_releases(ctx, home->store);
    EACH (const Holding, holding,
          uses_in(survey->machine, all_changes(ctx), survey->target, RECALL_IF_MOVED).holdings) {
        EACH (const Release, release, stored) {
            if (release->build.is_cuda == of_cuda && holding_uses(holding, release)) {
                return using_release(release);
            }
        }
    }
    EACH (const CudnnSet, set, of_cuda ? (List){0} : ((const Prediction *)list_at(predict_runs(survey), 0))->sets) {
        const Load *part = set->parts.count ? list_at(set->parts, 0) : set->front;
        const Copy *copy = part->path ? copy_in(survey->machine, path_parent(ctx, part->path), set->major) : NULL;
        if (copy && copy->version.count >= 3 && copy->cuda.count) {
            return (InUse){.cudnn = copy->version, .cuda = copy->cuda};
        }
    }
    const Release *only = stored.count == 1 ? list_at(stored, 0) : NULL;
    return using_release(only && !only->build.is_cuda && !of_cuda ? only : NULL);
}

bool lock_gather(Locking *locking, const Selection *selection) {
    Operation *op = locking->op;
    Context *ctx = op->ctx;
    const Survey *survey = open_survey(op, option(op, "for"), true);
    InUse cudnn = selection->cudnn.release || !survey ? using_release(selection->cudnn.release)
                                                      : find_in_use(op, locking->home, survey, false);
    const Release *cuda = selection->cuda.release || !survey ? selection->cuda.release
                                                             : find_in_use(op, locking->home, survey, true).release;
    if (!survey || !cudnn.cudnn.count) {
        return fail(ctx, ERR_NOTHING_SELECTED, _("pin one first with `cudnnctl use VERSION`, or add --with VERSION"),
                    _("no version of cuDNN is chosen here"));
    }
    Lock *lock = locking->lock;
    lock->cudnn = cudnn.cudnn;
    lock->variant = cudnn.cuda;
    lock->cuda = cuda ? cuda->build.cuda : version_cut(cudnn.cuda, 1);
    lock->seen = record_seen(ctx, survey);
    const Framework *owner = framework_bundling(survey->machine, survey->frameworks, cudnn.cudnn.part[0]);
    const Copy *own = owner ? copy_in(survey->machine, owner->own_cudnn, cudnn.cudnn.part[0]) : NULL;
    if (own && version_conflicts(version_cut(own->version, 3), cudnn.cudnn)) {
        add_note(op, str_format(ctx, _("%s loads its own cuDNN %s, not the locked one"), framework_label(ctx, owner),
                                version_text(ctx, own->version)));
    }
    for (size_t i = 0; i < LOCKED_PLATFORMS; i++) {
        add_cudnn_files(locking, cudnn.release, locked_platforms[i]);
        if (cuda) {
            add_cuda_files(locking, cuda, locked_platforms[i]);
        }
        if (!lock_files(ctx, lock, locked_platforms[i], false).count ||
            (cuda && !lock_files(ctx, lock, locked_platforms[i], true).count)) {
            add_note(op, str_format(ctx, _("no archive of %s is known for %s, so sync cannot install it there"),
                                    lock_files(ctx, lock, locked_platforms[i], false).count ? _("that CUDA")
                                                                                            : _("that cuDNN"),
                                    platform_label(locked_platforms[i])));
        }
    }
    if (cudnn.release && cudnn.release->build.platform.arch && cudnn.release->build.platform.arch != ARCH_X86_64) {
        add_cudnn_files(locking, cudnn.release, cudnn.release->build.platform);
    }
    return true;
}
