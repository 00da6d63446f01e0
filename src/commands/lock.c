#include "core/os/folders.h"
#include "core/os/system.h"
#include "places/apply.h"
#include "project/current_lock.h"
#include "project/exports.h"
#include "project/lock_contents.h"
#include "project/locked_files.h"
#include "project/variables.h"
#include "releases/sources.h"

#include <string.h>

static bool vendor_file(Locking *locking, Plan *plan, List alternatives) {
    Context *ctx = plan->ctx;
    const Offer *file = reach_locked_file(locking->op, locking->home, locking->network, alternatives, locking->folders);
    const char *folder = list_at(locking->folders, 0);
    return file &&
           (!file->path || path_equal(path_parent(ctx, file->path), folder) ||
            plan_stored_file(
                plan, path_join(ctx, folder, file->name),
                &(PackageFile){.path = file->path, .sha256 = file->sha256, .size = os_stat(ctx, file->path).size},
                false));
}

static bool vendor_platform(Locking *locking, Plan *plan, Platform platform) {
    Context *ctx = plan->ctx;
    List alternatives = lock_files(ctx, locking->lock, platform, false);
    if (alternatives.count && !vendor_file(locking, plan, alternatives)) {
        return false;
    }
    EACH (const Offer, file, lock_files(ctx, locking->lock, platform, true)) {
        if (!vendor_file(locking, plan, list_of(ctx, file))) {
            return false;
        }
    }
    return true;
}

// A team on one system need not go through NVIDIA's login for the other's archive.
static bool plan_vendoring(Locking *locking, Plan *plan) {
    Context *ctx = plan->ctx;
    for (size_t i = 0; i < LOCKED_PLATFORMS; i++) {
        if (vendor_platform(locking, plan, locked_platforms[i])) {
            continue;
        }
        if (platform_equal(locked_platforms[i], os_platform()) ||
            (ctx->error.code != ERR_NOT_AVAILABLE && ctx->error.code != ERR_OFFLINE)) {
            return false;
        }
        const char *reason = ctx_take_error(ctx).message;
        add_note(locking->op,
                 str_format(ctx, _("%s, so %s cannot sync offline"), reason, platform_label(locked_platforms[i])));
    }
    if (locking->lock->cuda.count < 2) {
        add_note(locking->op, str_format(ctx,
                                         _("CUDA is not included, so each computer needs its own CUDA %s libraries; "
                                           "--with cuda@VERSION adds them"),
                                         version_text(ctx, cuda_series(locking->lock->variant))));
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
        return fail(ctx, ERR_BAD_LOCK, _("name the folder yourself, with --vendor DIR"),
                    _("\"%s\" leads out of the project"), folder);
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
    if (!option(op, "output") && os_stat(ctx, path).kind != FILE_ABSENT && !is_export(ctx, path)) {
        return fail(ctx, ERR_NOT_OURS, _("name another file with -o FILE"),
                    _("\"%s\" is your own file, and would be replaced"), path);
    }
    Plan plan = {.ctx = ctx, .change.summary = RECORDED(str_format(ctx, _("wrote %s"), path))};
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
    bool replaces_damaged = ctx->error.code == ERR_BAD_LOCK && option(op, "with");
    if (replaces_damaged) {
        ctx_take_error(ctx);
    }
    Selection selection;
    Plan plan = {.ctx = ctx};
    if (ctx->error.code || !select_versions(op, os_variable(ctx, WITH_VARIABLE), !replaces_damaged, &selection) ||
        !choose_vendor_folder(&locking) || !lock_gather(&locking, &selection) ||
        (option(op, "vendor") && !plan_vendoring(&locking, &plan))) {
        return false;
    }
    plan.change.summary =
        RECORDED(str_format(ctx, _("locked cuDNN %s for %s"), version_text(ctx, locking.lock->cudnn), folder));
    put_lock(op, locking.lock, path);
    return plan_content(&plan, path, bytes_of(lock_text(ctx, locking.lock))) && plan_pin_to_lock(&plan, locking.lock) &&
           carry_out(op, locking.home, &plan, !replaces_damaged);
}

cudnnctl_result *cudnnctl_lock(const cudnnctl_request *request) {
    return operation_run(request, "lock", write_lock);
}
