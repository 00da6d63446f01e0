#include "catalog/drivers.h"
#include "catalog/libraries.h"
#include "ops/fixing.h"
#include "os/system.h"
#include "project/lock.h"
#include "workflow/acquiring.h"

static bool lacks_files(const CudnnRepair *repair) {
    return !repair->copy && !repair->release;
}

// What only the user can get becomes their step; any other failure stops the fix.
static bool take_obstacle(Fix *fix, Error error) {
    Context *ctx = fix->op->ctx;
    if (!str_match(error.code, "needs-login|needs-installer|not-available")) {
        ctx->error = error;
        return false;
    }
    str_add_once(ctx, &fix->repairs.obstacles, str_format(ctx, "%s: %s", error.message, error.hint));
    return true;
}

static const Offer *find_cudnn_offer(Fix *fix, CudnnRepair *repair) {
    Context *ctx = fix->op->ctx;
    const Survey *survey = fix->repairs.survey;
    CudnnNeed need = repair->need;
    Error first = {0};
    if (!need.cuda.count) {
        need.cuda = version_in_range(survey->driver.cuda_ceiling, "<12") ? cuda_series(survey->driver.cuda_ceiling)
                                                                         : (Version){1, {12}};
    }
    for (size_t i = 0; i < fix->suppliers.count; i++) {
        List offers = {0};
        bool asked = cudnn_offers(fix->network, fix->suppliers.order[i], need.major, need.cuda,
                                  survey->target->platform, &offers);
        const Offer *offer = asked ? best_offer(fix->network, offers, &need, (List){0}) : NULL;
        if (offer && (offer->url || find_own_download(fix->op, offer))) {
            return offer;
        }
        Error error = ctx_take_error(ctx);
        first = first.code ? first : error;
    }
    ctx->error = first;
    fail(ctx, fix->network->offline ? "offline" : "not-available",
         fix->network->offline ? "leave out --offline, or install an archive that you have"
                               : "`cudnnctl match` shows what would fit",
         "no cuDNN %d for CUDA %s that suits this computer can be had%s", need.major.part[0],
         version_text(ctx, need.cuda), fix->network->offline ? " offline" : "");
    return NULL;
}

// Any other release would be drift, and the locked one may be in the project already.
static bool check_not_locked(Fix *fix, const CudnnRepair *repair) {
    Context *ctx = fix->op->ctx;
    const char *target = fix->repairs.survey->target->folder;
    const char *folder = target ? project_folder(ctx, target, false) : NULL;
    const Lock *lock = folder ? lock_read(ctx, folder) : NULL;
    ctx_take_error(ctx);
    return !lock || lock->cudnn.part[0] != repair->set->major ||
           version_conflicts(cuda_series(repair->need.cuda), lock->variant) ||
           !lock_files(ctx, lock, os_platform(), false).count ||
           store_matching(ctx, fix->home->store, version_text(ctx, lock->cudnn), lock->variant).count ||
           fail(ctx, "project-is-locked", "in that folder, run `cudnnctl sync`, and then this command again",
                "\"%s\" locks cuDNN %s, which is not installed", folder, version_text(ctx, lock->cudnn));
}

static bool find_cudnn(Fix *fix) {
    Context *ctx = fix->op->ctx;
    List kept = {0};
    EACH (CudnnRepair, repair, fix->repairs.cudnn) {
        const Offer *offer =
            lacks_files(repair) && check_not_locked(fix, repair) ? find_cudnn_offer(fix, repair) : NULL;
        if (offer) {
            repair->version = offer->version;
            repair->need.cuda = repair->need.cuda.count ? repair->need.cuda : offer->cuda;
            list_add(ctx, &fix->cudnn_offers, offer);
        } else if (lacks_files(repair) && !take_obstacle(fix, ctx_take_error(ctx))) {
            return false;
        }
        list_add(ctx, &kept, offer || !lacks_files(repair) ? repair : NULL);
    }
    fix->repairs.cudnn = kept;
    return true;
}

static bool is_wanted_for(const LibraryRepair *repair, Version cuda) {
    return !repair->path && !repair->release && version_agrees(cuda_series(repair->cuda), cuda);
}

static CudaOrder *order_for(Fix *fix, Version cuda) {
    Context *ctx = fix->op->ctx;
    CudaOrder *order = NEW(ctx, CudaOrder);
    *order = (CudaOrder){
        .wanted = version_cut(cuda, 2), .any_of_series = true, .platform = fix->repairs.survey->target->platform};
    EACH (const LibraryRepair, repair, fix->repairs.libraries) {
        if (is_wanted_for(repair, cuda)) {
            list_add(ctx, repair->optional ? &order->optional : &order->required, component_row(ctx, repair->name));
            order->wanted = version_compare(repair->cuda, order->wanted) > 0 || order->wanted.count < 2
                                ? version_cut(repair->cuda, 2)
                                : order->wanted;
        }
    }
    // A newer GPU than the framework's CUDA knows needs that GPU's cuBLAS.
    EACH (const Gpu, gpu, fix->repairs.survey->driver.gpus) {
        Version first = cuda_first_for_gpu(ctx, gpu->capability);
        order->wanted =
            first.part[0] == cuda.part[0] && version_compare(first, order->wanted) > 0 ? first : order->wanted;
    }
    return order;
}

static bool find_order(Fix *fix, CudaOrder *order) {
    Context *ctx = fix->op->ctx;
    Error first = {0};
    for (size_t i = 0; i < fix->suppliers.count; i++) {
        if (cuda_offers(fix->network, fix->suppliers.order[i], order)) {
            list_add(ctx, &fix->cuda_orders, order);
            return true;
        }
        Error error = ctx_take_error(ctx);
        first = first.code ? first : error;
    }
    return take_obstacle(fix, first);
}

static bool is_ordered(const Fix *fix, const LibraryRepair *repair) {
    EACH (const CudaOrder, order, fix->cuda_orders) {
        EACH (const Offer, offer, is_wanted_for(repair, order->wanted) ? order->offers : (List){0}) {
            if (str_equal(offer->component, cell(component_row(fix->op->ctx, repair->name), "archive"))) {
                return true;
            }
        }
    }
    return false;
}

bool fix_find_downloads(Fix *fix) {
    Context *ctx = fix->op->ctx;
    if (!find_cudnn(fix)) {
        return false;
    }
    repairs_add_libraries(&fix->repairs, &fix->diagnosis, fix->stored);
    List series = {0};
    List kept = {0};
    // An optional library comes along with others, and never makes a download by itself.
    EACH (const LibraryRepair, repair, fix->repairs.libraries) {
        const char *name = version_text(ctx, cuda_series(repair->cuda));
        if (!repair->optional && is_wanted_for(repair, repair->cuda) && !str_in(series, name)) {
            list_add(ctx, &series, name);
            if (!find_order(fix, order_for(fix, repair->cuda))) {
                return false;
            }
        }
    }
    EACH (const LibraryRepair, repair, fix->repairs.libraries) {
        list_add(ctx, &kept, repair->path || repair->release || is_ordered(fix, repair) ? repair : NULL);
    }
    fix->repairs.libraries = kept;
    return true;
}

List fix_offers(const Fix *fix) {
    List offers = fix->cudnn_offers;
    EACH (const CudaOrder, order, fix->cuda_orders) {
        list_add_all(fix->op->ctx, &offers, order->offers);
    }
    return offers;
}

bool fix_download(Fix *fix) {
    size_t next = 0;
    fix->has_started_downloading = true;
    if (!accept_licence(fix->op, fix->home, fix->network, fix_offers(fix))) {
        return false;
    }
    EACH (CudnnRepair, repair, fix->repairs.cudnn) {
        if (lacks_files(repair) &&
            !(repair->release = acquire_cudnn(fix->op, fix->home, fix->network, list_at(fix->cudnn_offers, next++)))) {
            return false;
        }
    }
    EACH (const CudaOrder, order, fix->cuda_orders) {
        const Release *release = acquire_cuda(fix->op, fix->home, fix->network, order, false);
        if (!release) {
            return false;
        }
        EACH (LibraryRepair, repair, fix->repairs.libraries) {
            repair->release = is_wanted_for(repair, order->wanted) ? release : repair->release;
        }
    }
    return true;
}
