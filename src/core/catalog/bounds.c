#include "core/catalog/bounds.h"

#include "core/catalog/drivers.h"
#include "core/catalog/frameworks.h"

#include <stdlib.h>

int fit_rank(Fit fit) {
    static const int ranks[] = {[FIT_NO] = 0, [FIT_UNKNOWN] = 1, [FIT_SHOULD_WORK] = 2, [FIT_TESTED] = 3};
    return ranks[fit];
}

Fit fit_lower(Fit a, Fit b) {
    return fit_rank(a) < fit_rank(b) ? a : b;
}

const char *bound_label(Context *ctx, const Bound *bound) {
    static const char *const nouns[BOUND_PLATFORM + 1] = {
        [BOUND_CUDNN] = "cuDNN", [BOUND_CUDA] = "CUDA", [BOUND_DRIVER] = N_("driver")};
    if (bound->kind == BOUND_PLATFORM) {
        return platform_label(bound->platform);
    }
    if (bound->kind == BOUND_GPU) {
        return str_format(ctx, _("a GPU with sm_%d%d"), bound->version.part[0], bound->version.part[1]);
    }
    const char *noun = bound->framework ? cell(framework_named(ctx, bound->framework), "label") : _(nouns[bound->kind]);
    return bound->version.count ? str_format(ctx, "%s %s", noun, version_text(ctx, bound->version)) : noun;
}

static Fit rule_on_cuda(Context *ctx, const char *listed, const Pair *pair, Ruling *ruling) {
    Fit best = listed ? FIT_NO : FIT_SHOULD_WORK;
    EACH (const char, choice, str_split(ctx, listed, ",")) {
        Version built = version_find(choice);
        int order = version_compare(pair->cuda, version_cut(built, 2));
        bool open_ended = str_match(choice, ">*|*+");
        if (version_conflicts(cuda_series(built), pair->cuda) || (open_ended && order < 0)) {
            continue;
        }
        best = order < 0 ? FIT_UNKNOWN : FIT_SHOULD_WORK;
        ruling->built_with = open_ended ? (Version){0} : version_cut(built, 2);
        if (!open_ended && built.count > 1) {
            ruling->distance = abs(pair->cuda.part[1] - built.part[1]);
            ruling->exact_cuda = order ? NULL : version_text(ctx, built);
        }
    }
    return ruling->exact_cuda ? FIT_TESTED : best;
}

static Fit rule_on_cudnn(Context *ctx, const char *listed, const Pair *pair, bool checks_minor) {
    if (!listed || str_equal(listed, "none")) {
        return listed ? FIT_TESTED : FIT_UNKNOWN;
    }
    Fit best = FIT_NO;
    EACH (const char, choice, str_split(ctx, str_replace(ctx, listed, " or ", " "), " ")) {
        Version built = version_find(choice);
        int order = version_compare(pair->cudnn, built);
        if (built.part[0] != pair->cudnn.part[0] ||
            (checks_minor && version_compare(pair->cudnn, version_cut(built, 2)) < 0)) {
            continue;
        }
        if (!order && built.count > 1 && is_digit(*choice)) {
            return FIT_TESTED;
        }
        best = order < 0 && best == FIT_NO ? FIT_UNKNOWN : FIT_SHOULD_WORK;
    }
    return best;
}

static void apply_experience(Context *ctx, const Bound *bound, Version release, const Pair *pair, Ruling *ruling) {
    EACH (const Row, row, table_rows(ctx, "experience.tsv")) {
        if (ruling->fit == FIT_NO || !str_equal(cell(row, "framework"), bound->framework) ||
            release.count < version_parse(cell(row, "version")).count ||
            !version_in_range(release, cell(row, "version")) || !version_in_range(pair->cuda, cell(row, "cuda"))) {
            continue;
        }
        ruling->doubt = str_format(ctx, "%s: %s", bound_label(ctx, bound), _(cell(row, "text")));
        if (str_equal(cell(row, "effect"), "fails")) {
            ruling->fit = FIT_NO;
            ruling->reason = ruling->doubt;
        }
    }
}

static Ruling rule_by_row(Context *ctx, const Bound *bound, const Row *row, const Pair *pair) {
    const Row *names = framework_named(ctx, bound->framework);
    const char *cudnn = cell(row, "cudnn");
    Ruling ruling = {.needs_no_cudnn = str_equal(cudnn, "none")};
    Fit cuda_fit = rule_on_cuda(ctx, cell(row, "cuda"), pair, &ruling);
    ruling.fit = fit_lower(cuda_fit, rule_on_cudnn(ctx, cudnn, pair, str_equal(cell(names, "checks_minor"), "yes")));
    if (ruling.fit != FIT_NO) {
        ruling.reason =
            str_format(ctx, _("%s %s is built for CUDA %s and %s %s"), cell(names, "label"), cell(row, "version"),
                       str_or(cell(row, "cuda"), _("of your choice")), ruling.needs_no_cudnn ? _("needs no") : "cuDNN",
                       ruling.needs_no_cudnn ? "cuDNN" : str_or(cudnn, _("of an unknown version")));
    }
    apply_experience(ctx, bound, bound->version.count ? bound->version : version_parse(cell(row, "version")), pair,
                     &ruling);
    return ruling;
}

static Ruling rule_framework(Context *ctx, const Bound *bound, const Pair *pair, System system) {
    Ruling best = {.fit = FIT_NO};
    if (!framework_has_gpu_build(ctx, bound->framework, bound->version, system) ||
        version_conflicts(cuda_series(bound->build), pair->cuda)) {
        return best;
    }
    bool listed;
    List rows = framework_rows(ctx, bound->framework, bound->version, system, &listed);
    for (size_t i = 0; i < rows.count; i++) {
        Ruling ruling = rule_by_row(ctx, bound, rows.items[i], pair);
        // With no version named, the newest release that fits is meant.
        if (!bound->version.count && ruling.fit != FIT_NO) {
            ruling.distance += 10 * (int)(rows.count - i);
        }
        best = fit_rank(ruling.fit) >= fit_rank(best.fit) ? ruling : best;
    }
    if (bound->build.count > 1) {
        best.built_with = bound->build;
        best.distance = abs(pair->cuda.part[1] - bound->build.part[1]);
    }
    if (!listed && best.fit != FIT_NO) {
        best.fit = FIT_UNKNOWN;
        best.reason =
            str_format(ctx, _("%s is not in the tables for this system; %s"), bound_label(ctx, bound), best.reason);
    }
    return best;
}

static Ruling rule_driver(Context *ctx, const Bound *bound, const Pair *pair, System system) {
    const char *minimum = cuda_minimum_driver(ctx, pair->cuda, system);
    Version ceiling = driver_cuda_ceiling(ctx, bound->version);
    if (version_compare(bound->version, version_parse(minimum)) < 0) {
        return (Ruling){.fit = FIT_NO};
    }
    bool above = version_compare(pair->cuda, ceiling) > 0;
    return (Ruling){.fit = FIT_TESTED,
                    .distance = above,
                    .reason = str_format(
                        ctx, _("CUDA %s needs driver %s, and yours is %s%s"), version_text(ctx, pair->cuda), minimum,
                        version_text(ctx, bound->version),
                        above ? _("; it is older than that CUDA, so code that is compiled at run time may fail") : "")};
}

static Ruling rule_gpu(Context *ctx, const Bound *bound, const Pair *pair) {
    Version oldest = version_parse(cell(pair->cuda_row, "min_cc"));
    Version newest = version_parse(cell(pair->cuda_row, "max_cc"));
    if (version_compare(bound->version, oldest) < 0 || bound->version.part[0] > newest.part[0] ||
        !release_runs_on_gpu(ctx, pair->cudnn, pair->variant, bound->version)) {
        return (Ruling){.fit = FIT_NO};
    }
    Version floor = release_oldest_gpu(ctx, pair->cudnn, pair->variant);
    return (Ruling){
        .fit = cell(pair->cudnn_row, "min_cc") || version_compare(bound->version, (Version){1, {5}}) >= 0 ? FIT_TESTED
                                                                                                          : FIT_UNKNOWN,
        .reason =
            str_format(ctx, _("CUDA %s builds for compute capability %s to %s, and cuDNN %s runs from %s; yours is %s"),
                       version_text(ctx, pair->cuda), version_text(ctx, oldest), version_text(ctx, newest),
                       version_text(ctx, version_cut(pair->cudnn, 2)), version_text(ctx, floor),
                       version_text(ctx, bound->version))};
}

// Every release has x86-64 builds, whether or not the table of archives names them.
static bool is_built_for(Context *ctx, Platform platform, const Pair *pair) {
    EACH (const Row, row, platform.arch == ARCH_X86_64 ? (List){0} : table_rows(ctx, "archives.tsv")) {
        if (str_equal(cell(row, "cudnn"), cell(pair->cudnn_row, "cudnn")) &&
            version_agrees(version_parse(cell(row, "cuda")), pair->variant) &&
            platform_equal(platform_parse(cell(row, "platform")), platform)) {
            return true;
        }
    }
    return platform.arch == ARCH_X86_64;
}

Ruling bound_rule(Context *ctx, const Bound *bound, const Pair *pair, System system) {
    switch (bound->kind) {
    case BOUND_FRAMEWORK:
        return rule_framework(ctx, bound, pair, system);
    case BOUND_DRIVER:
        return rule_driver(ctx, bound, pair, system);
    case BOUND_GPU:
        return rule_gpu(ctx, bound, pair);
    case BOUND_PLATFORM:
        return (Ruling){.fit = is_built_for(ctx, bound->platform, pair) ? FIT_TESTED : FIT_NO};
    default:
        return (Ruling){.fit = version_agrees(bound->version, bound->kind == BOUND_CUDA ? pair->cuda : pair->cudnn)
                                   ? FIT_TESTED
                                   : FIT_NO};
    }
}
