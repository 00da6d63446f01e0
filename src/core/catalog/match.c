#include "core/catalog/match.h"

#include "core/catalog/drivers.h"
#include "core/catalog/frameworks.h"

static void add_own_reasons(Context *ctx, Match *match, List bounds, System system) {
    const Pair *pair = &match->pair;
    bool knows_gpu = false;
    EACH (const Bound, bound, bounds) {
        knows_gpu |= bound->kind == BOUND_GPU;
    }
    list_add(ctx, &match->reasons,
             str_format(ctx, _("this build of cuDNN %s is for %s"), match->cudnn,
                        release_cuda_range(ctx, pair->cudnn, pair->variant)));
    if (system == SYSTEM_WINDOWS && str_equal(cell(pair->cudnn_row, "zlibwapi"), "yes")) {
        match->drawbacks++;
        list_add(ctx, &match->reasons, _("it also needs zlibwapi.dll; cuDNN 8.9.4 and newer do not"));
    }
    Version floor = release_oldest_gpu(ctx, pair->cudnn, pair->variant);
    if (!knows_gpu && version_compare(floor, (Version){1, {5}}) > 0) {
        match->drawbacks++;
        list_add(
            ctx, &match->reasons,
            str_format(ctx, _("it needs compute capability %s, and the GPU is not known"), version_text(ctx, floor)));
    }
}

// What counts for a GPU is the CUDA that the framework was built with, not the one that is installed.
static void weigh_gpus(Context *ctx, const Bound *framework, List bounds, Ruling *ruling) {
    Version newest = cuda_newest_gpu(ctx, ruling->built_with);
    EACH (const Bound, gpu, newest.count && ruling->fit != FIT_NO ? bounds : (List){0}) {
        if (gpu->kind == BOUND_GPU && gpu->version.part[0] > newest.part[0]) {
            ruling->fit = str_equal(cell(framework_named(ctx, framework->framework), "only_known_gpus"), "yes")
                              ? FIT_NO
                              : FIT_UNKNOWN;
            ruling->reason = str_format(
                ctx, _("%s, which is older than the GPU, so the driver has to compile its code at each first start"),
                ruling->reason);
        }
    }
}

// NULL when a bound rules the pair out.
static Match *judge_pair(Context *ctx, const Pair *pair, List bounds, System system) {
    Match match = {.pair = *pair, .cuda = cell(pair->cuda_row, "cuda"), .fit = FIT_TESTED};
    bool has_framework = false;
    bool needs_cudnn = false;
    EACH (const Bound, bound, bounds) {
        Ruling ruling = bound_rule(ctx, bound, pair, system);
        weigh_gpus(ctx, bound, bounds, &ruling);
        if (ruling.fit == FIT_NO) {
            return NULL;
        }
        has_framework |= bound->kind == BOUND_FRAMEWORK;
        needs_cudnn |= bound->kind == BOUND_CUDNN || (bound->kind == BOUND_FRAMEWORK && !ruling.needs_no_cudnn);
        match.fit = fit_lower(match.fit, ruling.fit);
        match.cuda = str_or(ruling.exact_cuda, match.cuda);
        match.distance += ruling.distance;
        list_add(ctx, &match.reasons, ruling.reason);
        list_add(ctx, &match.doubts, ruling.doubt);
    }
    if (!has_framework) {
        match.fit = fit_lower(match.fit, release_fit(ctx, pair->cudnn, pair->variant, pair->cuda));
    }
    if (needs_cudnn || !has_framework) {
        match.cudnn = cell(pair->cudnn_row, "cudnn");
        add_own_reasons(ctx, &match, bounds, system);
    }
    match.min_driver = cuda_minimum_driver(ctx, pair->cuda, system);
    Match *kept = NEW(ctx, Match);
    *kept = match;
    return kept;
}

static int by_merit(const void *a, const void *b) {
    const Match *first = *(Match *const *)a;
    const Match *second = *(Match *const *)b;
    const int orders[] = {
        fit_rank(second->fit) - fit_rank(first->fit),
        (int)first->doubts.count - (int)second->doubts.count,
        first->distance - second->distance,
        first->drawbacks - second->drawbacks,
        version_compare(second->pair.cuda, first->pair.cuda),
        version_compare(second->pair.cudnn, first->pair.cudnn),
        version_agrees(second->pair.variant, second->pair.cuda) - version_agrees(first->pair.variant, first->pair.cuda),
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(orders) && !orders[i]) {
        i++;
    }
    return orders[i];
}

List match_find(Context *ctx, List bounds, System system) {
    List all = {0};
    EACH (const Row, cuda_row, table_rows(ctx, "cuda_releases.tsv")) {
        EACH (const Row, cudnn_row, table_rows(ctx, "cudnn_releases.tsv")) {
            Pair pair = {cuda_row, cudnn_row, version_parse(cell(cuda_row, "cuda")),
                         version_parse(cell(cudnn_row, "cudnn")), version_parse(cell(cudnn_row, "cuda"))};
            if (pair.cuda.part[0] == pair.variant.part[0] &&
                (pair.cuda.part[0] > 10 || str_equal(cell(cudnn_row, "supports"), cell(cuda_row, "cuda")))) {
                list_add(ctx, &all, judge_pair(ctx, &pair, bounds, system));
            }
        }
    }
    list_sort(all, by_merit);
    List best = {0};
    EACH (const Match, match, all) {
        bool beaten = false;
        EACH (const Match, better, best) {
            beaten |= better->pair.cuda_row == match->pair.cuda_row &&
                      (!match->cudnn || better->pair.cudnn.part[0] == match->pair.cudnn.part[0]);
        }
        list_add(ctx, &best, beaten ? NULL : match);
    }
    return best;
}
