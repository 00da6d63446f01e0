// When nothing matches: which bounds are to blame, and what to change.
#include "core/catalog/drivers.h"
#include "core/catalog/frameworks.h"
#include "core/catalog/match.h"

static List replacing(Context *ctx, List bounds, const Bound *old, const Bound *replacement) {
    List others = {0};
    EACH (const Bound, bound, bounds) {
        list_add(ctx, &others, bound == old ? replacement : bound);
    }
    return others;
}

static List fewest_colliding(Context *ctx, List bounds, System system) {
    for (size_t last = 0; last < bounds.count; last++) {
        if (!match_find(ctx, list_of(ctx, bounds.items[last]), system).count) {
            return list_of(ctx, bounds.items[last]);
        }
    }
    for (size_t last = 0; last < bounds.count; last++) {
        for (size_t first = 0; first < last; first++) {
            List two = list_of(ctx, bounds.items[first]);
            list_add(ctx, &two, bounds.items[last]);
            if (!match_find(ctx, two, system).count) {
                return two;
            }
        }
    }
    EACH (const Bound, bound, bounds) {
        List fewer = replacing(ctx, bounds, bound, NULL);
        bounds = match_find(ctx, fewer, system).count ? bounds : fewer;
    }
    return bounds;
}

static const char *span(Context *ctx, Version low, Version high) {
    return version_agrees(low, high) ? version_text(ctx, low)
                                     : str_format(ctx, _("%s to %s"), version_text(ctx, low), version_text(ctx, high));
}

static const char *what_it_allows(Context *ctx, const Bound *bound, System system) {
    const char *label = bound_label(ctx, bound);
    if (bound->framework && !framework_has_gpu_build(ctx, bound->framework, bound->version, system)) {
        return str_format(ctx, _("%s cannot use a GPU on native Windows"), label);
    }
    bool listed;
    List builds = {0};
    EACH (const Row, row,
          bound->framework && bound->version.count
              ? framework_rows(ctx, bound->framework, bound->version, system, &listed)
              : (List){0}) {
        if (!version_conflicts(cuda_series(bound->build), version_find(cell(row, "cuda")))) {
            str_add_once(ctx, &builds,
                         str_format(ctx, _("CUDA %s with cuDNN %s"), str_or(cell(row, "cuda"), _("of your choice")),
                                    str_or(cell(row, "cudnn"), _("unknown"))));
        }
    }
    if (builds.count) {
        return str_format(ctx, _("%s is built for %s"), label, str_join(ctx, builds, _(", or ")));
    }
    Version cuda[2] = {{0}, {0}};
    Version cudnn[2] = {{0}, {0}};
    EACH (const Row, row, table_rows(ctx, "cudnn_releases.tsv")) {
        EACH (const Row, cuda_row, table_rows(ctx, "cuda_releases.tsv")) {
            Pair pair = {cuda_row, row, version_parse(cell(cuda_row, "cuda")), version_parse(cell(row, "cudnn")),
                         version_parse(cell(row, "cuda"))};
            if (release_fit(ctx, pair.cudnn, pair.variant, pair.cuda) == FIT_NO ||
                bound_rule(ctx, bound, &pair, system).fit == FIT_NO) {
                continue;
            }
            cuda[0] = version_compare(pair.cuda, cuda[0]) <= 0 ? pair.cuda : cuda[0];
            cuda[1] = version_compare(pair.cuda, cuda[1]) >= 0 ? pair.cuda : cuda[1];
            cudnn[1] = version_cut(pair.cudnn, 2);
            cudnn[0] = cudnn[0].count ? cudnn[0] : cudnn[1];
        }
    }
    if (!cuda[0].count) {
        return str_format(ctx, _("no known release goes with %s"), label);
    }
    if (bound->kind == BOUND_CUDA) {
        return str_format(ctx, _("%s needs driver %s or newer, and takes cuDNN %s"), label,
                          cuda_minimum_driver(ctx, cuda[0], system), span(ctx, cudnn[0], cudnn[1]));
    }
    return str_format(ctx, _("%s allows CUDA %s, with cuDNN %s"), label, span(ctx, cuda[0], cuda[1]),
                      span(ctx, cudnn[0], cudnn[1]));
}

// The nearest release of the framework that suits the other bounds: an older one first.
static const char *other_release(Context *ctx, List bounds, const Bound *bound, System system) {
    bool listed;
    Bound best = {0};
    Version tried = {0};
    EACH (const Row, row, framework_rows(ctx, bound->framework, (Version){0}, system, &listed)) {
        Bound other = {
            .kind = BOUND_FRAMEWORK, .framework = bound->framework, .version = version_parse(cell(row, "version"))};
        bool nearer = !best.version.count || version_compare(other.version, bound->version) <= 0;
        if (nearer && !version_agrees(tried, other.version) &&
            match_find(ctx, replacing(ctx, bounds, bound, &other), system).count) {
            best = other;
        }
        tried = other.version;
    }
    const Match *match =
        best.framework ? list_at(match_find(ctx, replacing(ctx, bounds, bound, &best), system), 0) : NULL;
    return match ? str_format(ctx, _("use the build of %s for CUDA %s"), bound_label(ctx, &best), match->cuda) : NULL;
}

static const char *way_out(Context *ctx, List bounds, const Bound *bound, System system) {
    if (bound->kind == BOUND_FRAMEWORK) {
        return other_release(ctx, bounds, bound, system);
    }
    const Match *chosen = NULL;
    EACH (const Match, match, match_find(ctx, replacing(ctx, bounds, bound, NULL), system)) {
        if (!chosen || (bound->kind == BOUND_DRIVER &&
                        version_compare(version_parse(match->min_driver), version_parse(chosen->min_driver)) < 0)) {
            chosen = match;
        }
    }
    if (!chosen || bound->kind > BOUND_DRIVER) {
        return NULL;
    }
    if (bound->kind == BOUND_DRIVER) {
        return str_format(ctx, _("update the driver to %s or newer"), chosen->min_driver);
    }
    return bound->kind == BOUND_CUDA
               ? str_format(ctx, _("use CUDA %s; it can stand beside another"), chosen->cuda)
               : str_format(ctx, _("use cuDNN %s"), str_or(chosen->cudnn, _("of no version: none is needed")));
}

Collision match_collision(Context *ctx, List bounds, System system) {
    Collision collision = {.bounds = fewest_colliding(ctx, bounds, system)};
    EACH (const Bound, bound, collision.bounds) {
        list_add(ctx, &collision.reasons, what_it_allows(ctx, bound, system));
    }
    for (BoundKind kind = BOUND_CUDNN; kind <= BOUND_FRAMEWORK; kind++) {
        EACH (const Bound, bound, collision.bounds) {
            // When other bounds collide as well, mending this collision is still the first step.
            const char *way = bound->kind == kind ? way_out(ctx, bounds, bound, system) : NULL;
            list_add(ctx, &collision.ways_out,
                     !way && bound->kind == kind ? way_out(ctx, collision.bounds, bound, system) : way);
            if (bound->kind == kind && bound->framework &&
                !framework_has_gpu_build(ctx, bound->framework, bound->version, system)) {
                list_add(ctx, &collision.ways_out, _("use WSL2"));
            }
        }
    }
    if (!collision.ways_out.count) {
        list_add(ctx, &collision.ways_out, _("use other hardware, or run on the CPU"));
    }
    return collision;
}
