#include "releases/acquire.h"

#include "core/catalog/libraries.h"
#include "core/os/digest.h"
#include "core/os/folders.h"
#include "releases/archive/cuda_package.h"
#include "releases/intake.h"
#include "releases/sources.h"

static const Release *stage_offered(Operation *op, const Home *home, const Offer *offer, const char *path) {
    Context *ctx = op->ctx;
    Operation aside = operation_aside(op);
    Intake intake;
    // What the user downloaded by hand is judged like any archive that they name.
    if (!intake_read(&aside, path, offer->url || offer->path ? offer->sha256 : NULL, &intake)) {
        return NULL;
    }
    const char *scratch = make_scratch_folder(ctx, home->staging);
    if (!intake_unpack(&aside, &intake, scratch, true)) {
        return NULL;
    }
    EACH (Package, package, intake.packages) {
        package_refine(ctx, package, &(NameClaims){.cudnn = offer->version, .cuda = offer->cuda}, "name");
        if (platform_equal(package->platform, offer->platform) && !version_conflicts(package->cudnn, offer->version) &&
            !version_conflicts(version_cut(package->cuda, 1), offer->cuda)) {
            Release draft = intake_draft(&intake, package);
            draft.needs_same_source = true;
            return intake_check_package(op, &intake, package) && intake_accept_origin(op, &intake, package)
                       ? store_stage(ctx, home->store, &draft, scratch)
                       : NULL;
        }
    }
    fail(ctx, ERR_WRONG_CONTENTS, _("try another mirror, or --source"),
         _("%s does not hold cuDNN %s for CUDA %s on %s"), offer->name, version_text(ctx, offer->version),
         version_text(ctx, offer->cuda), platform_label(offer->platform));
    return NULL;
}

const Release *acquire_cudnn(Operation *op, const Home *home, Network *network, const Offer *offer) {
    EACH (const Release, stored, store_releases(op->ctx, home->store)) {
        if (str_equal(stored->source_sha256, offer->sha256) && release_is_whole(op->ctx, stored, BY_STAMP)) {
            return stored;
        }
    }
    const char *path = obtain(op, home, network, offer);
    return path ? stage_offered(op, home, offer, path) : NULL;
}

// Build systems, and doctor, read a toolkit's version from this file.
static bool add_version_file(Context *ctx, Release *draft, const char *scratch) {
    Bytes text =
        bytes_of(str_format(ctx, "{\n  \"cuda\": {\n    \"name\": \"CUDA\",\n    \"version\": \"%s\"\n  }\n}\n",
                            version_text(ctx, draft->cuda)));
    PackageFile *file = NEW(ctx, PackageFile);
    *file = (PackageFile){.relative = "version.json",
                          .path = path_join(ctx, scratch, "version.json"),
                          .sha256 = hash_bytes(ctx, text),
                          .size = text.size};
    list_add(ctx, &draft->files, file);
    return write_new_file(ctx, file->path, text, MODE_DATA);
}

const Release *acquire_cuda(Operation *op, const Home *home, Network *network, const CudaOrder *order,
                            bool for_building) {
    Context *ctx = op->ctx;
    Release draft = {.is_cuda = true,
                     .cuda = order->version,
                     .platform = order->platform,
                     .verdict = verdict_name(VERDICT_UNKNOWN),
                     .needs_same_source = true};
    EACH (const Offer, offer, order->offers) {
        Ingredient *ingredient = NEW(ctx, Ingredient);
        *ingredient = (Ingredient){offer->component, offer->name, offer->sha256};
        list_add(ctx, &draft.ingredients, ingredient);
    }
    EACH (const Release, stored, store_releases(ctx, home->store)) {
        if (stored->is_cuda && release_has_ingredients(stored, draft.ingredients) &&
            release_is_whole(ctx, stored, BY_STAMP)) {
            return stored;
        }
    }
    const char *scratch = make_scratch_folder(ctx, home->staging);
    for (size_t i = 0; scratch && i < order->offers.count; i++) {
        Ingredient *ingredient = list_at(draft.ingredients, i);
        const char *path = obtain(op, home, network, list_at(order->offers, i));
        if (!path || !cuda_unpack(ctx, path, make_scratch_folder(ctx, scratch),
                                  &(CudaKind){draft.cuda, draft.platform, for_building}, &draft.files)) {
            return NULL;
        }
        ingredient->sha256 = ingredient->sha256 ? ingredient->sha256 : hash_file(ctx, path);
    }
    EACH (const Row, row, scratch ? order->required : (List){0}) {
        const char *name = cuda_library_name(ctx, cell(row, "component"), draft.cuda, draft.platform.system);
        if (name && !release_file(&draft, name)) {
            fail(ctx, ERR_WRONG_CONTENTS, _("try another mirror, or --source"), _("the download of CUDA %s has no %s"),
                 version_text(ctx, draft.cuda), name);
            return NULL;
        }
    }
    return scratch && add_version_file(ctx, &draft, scratch) ? store_stage(ctx, home->store, &draft, scratch) : NULL;
}

CudaOrder whole_cuda_order(Context *ctx, Version wanted, Platform platform, bool for_building) {
    CudaOrder order = {.wanted = wanted, .platform = platform};
    EACH (const Row, row, table_rows(ctx, "cuda_components.tsv")) {
        if (str_match(cell(row, "set"), for_building ? "run|dev" : "run")) {
            list_add(ctx, str_match(cell(row, "component"), "cudart|cublas|nvcc") ? &order.required : &order.optional,
                     row);
        }
    }
    return order;
}
