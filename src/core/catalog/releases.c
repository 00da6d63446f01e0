#include "core/catalog/releases.h"

#include <string.h>

// From here on, libraries built for one minor run on the others of the same major.
enum { FIRST_COMPATIBLE_CUDA = 11 };

const Row *official_by_hash(Context *ctx, const char *sha256) {
    return table_find(ctx, "archives.tsv", "sha256", sha256);
}

static const char *plain_name(Context *ctx, const char *file_name) {
    const char *name = str_replace(ctx, str_lower(ctx, file_name), "_", "-");
    if (!str_match(name, "*(#)*|*(##)*")) {
        return name;
    }
    return str_format(ctx, "%s%s", str_trim(ctx, str_slice(ctx, name, strcspn(name, "("))), str_after(name, ")"));
}

bool archive_names_agree(Context *ctx, const char *a, const char *b) {
    return str_equal(plain_name(ctx, a), plain_name(ctx, b));
}

const Row *official_by_name(Context *ctx, const char *file_name) {
    const char *name = plain_name(ctx, file_name);
    EACH (const Row, row, table_rows(ctx, "archives.tsv")) {
        if (cell(row, "sha256") && str_equal(plain_name(ctx, cell(row, "file")), name)) {
            return row;
        }
    }
    return NULL;
}

static RowList release_rows(Context *ctx, Version cudnn, Version cuda) {
    RowList rows = {0};
    EACH (const Row, row, table_rows(ctx, "cudnn_releases.tsv")) {
        if (cudnn.count >= 3 && version_agrees(version_parse(cell(row, "cudnn")), version_cut(cudnn, 3)) &&
            version_agrees(version_parse(cell(row, "cuda")), cuda)) {
            list_add(ctx, &rows, row);
        }
    }
    return rows;
}

const Row *release_row(Context *ctx, Version cudnn, Version cuda) {
    RowList rows = release_rows(ctx, cudnn, cuda);
    EACH (const Row, row, rows) {
        if (!str_equal(cell(row, "cuda"), cell(list_at(rows, 0), "cuda"))) {
            return NULL;
        }
    }
    return list_at(rows, 0);
}

bool major_skips_cuda(Context *ctx, int major, Version series) {
    bool is_known = false;
    EACH (const Row, row, table_rows(ctx, "cudnn_releases.tsv")) {
        if (version_agrees(version_parse(cell(row, "cuda")), series)) {
            if (version_parse(cell(row, "cudnn")).part[0] == major) {
                return false;
            }
            is_known = true;
        }
    }
    return is_known;
}

Version release_variant(Context *ctx, Version cudnn, Version cuda) {
    const Row *row = release_row(ctx, cudnn, cuda);
    Version named = version_parse(cell(row, "cuda"));
    if (cuda.part[0] < FIRST_COMPATIBLE_CUDA) {
        return named.count > cuda.count ? named : cuda;
    }
    if (row) {
        return named;
    }

    if (version_in_range(cudnn, ">=8.5")) {
        return version_cut(cuda, 1);
    }
    return cuda;
}

Version release_oldest_gpu(Context *ctx, Version cudnn, Version cuda) {
    Version floor = {0};
    if (cudnn.count < 2) {
        return floor;
    }

    EACH (const Row, row, table_rows(ctx, "cudnn_releases.tsv")) {
        if (cell(row, "min_cc") && version_compare(version_parse(cell(row, "cudnn")), cudnn) <= 0 &&
            !version_conflicts(version_parse(cell(row, "cuda")), version_cut(cuda, 1))) {
            floor = version_parse(cell(row, "min_cc"));
        }
    }
    return floor;
}

bool release_runs_on_gpu(Context *ctx, Version cudnn, Version cuda, Version capability) {
    if (!capability.count) {
        return true;
    }

    Version first = {0};
    EACH (const Row, row, table_rows(ctx, "gpus.tsv")) {
        if (version_compare(capability, version_parse(cell(row, "capability"))) >= 0) {
            first = version_parse(cell(row, "cudnn"));
        }
    }
    return version_compare(cudnn, first) >= 0 && version_compare(capability, release_oldest_gpu(ctx, cudnn, cuda)) >= 0;
}

bool release_needs_zlibwapi(Context *ctx, Version cudnn) {
    EACH (const Row, row, table_rows(ctx, "cudnn_releases.tsv")) {
        if (cudnn.count >= 3 && version_agrees(version_parse(cell(row, "cudnn")), version_cut(cudnn, 3))) {
            return str_equal(cell(row, "zlibwapi"), "yes");
        }
    }
    return false;
}

Fit release_fit(Context *ctx, Version cudnn, Version variant, Version cuda) {
    if (!variant.count || !cuda.count) {
        return FIT_UNKNOWN;
    }
    if (variant.part[0] != cuda.part[0]) {
        return FIT_NO;
    }

    const char *supported = cell(release_row(ctx, cudnn, variant), "supports");
    if (variant.part[0] >= FIRST_COMPATIBLE_CUDA) {
        // "11.x" stands where NVIDIA's own list was not found.
        bool listed = cuda.count > 1 && !str_after(supported, "x") && version_in_range(cuda, supported);
        return listed ? FIT_TESTED : FIT_SHOULD_WORK;
    }

    Version exact = variant;
    if (exact.count < 2) {
        exact = version_parse(supported);
    }
    if (exact.count < 2 || cuda.count < 2) {
        return FIT_UNKNOWN;
    }
    return version_agrees(exact, cuda) ? FIT_TESTED : FIT_NO;
}

const char *fit_name(Fit fit) {
    static const char *const names[] = {"unknown", "tested", "should-work", "no"};
    return names[fit];
}

bool release_names_tested_minors(Context *ctx, Version cudnn, Version variant) {
    if (!variant.count || variant.part[0] < FIRST_COMPATIBLE_CUDA) {
        return false;
    }
    const char *supported = cell(release_row(ctx, cudnn, variant), "supports");
    return supported && !str_after(supported, "x");
}

const char *release_cuda_range(Context *ctx, Version cudnn, Version variant) {
    if (!variant.count) {
        return NULL;
    }

    const char *supported = cell(release_row(ctx, cudnn, variant), "supports");
    int major = variant.part[0];
    if (major < FIRST_COMPATIBLE_CUDA) {
        if (variant.count > 1) {
            supported = version_text(ctx, variant);
        }
        if (!supported) {
            return str_format(ctx, _("one CUDA %d.x, but which is unknown"), major);
        }
        return str_format(ctx, _("CUDA %s only"), supported);
    }

    if (!release_names_tested_minors(ctx, cudnn, variant)) {
        return str_format(ctx, "CUDA %d.x", major);
    }

    const char *last = str_after(supported, "-");
    if (!last) {
        return str_format(ctx, _("CUDA %s, and should work on later %d.x"), supported, major);
    }
    const char *first = str_slice(ctx, supported, strcspn(supported, "-"));
    return str_format(ctx, _("CUDA %s to %s, and should work on later %d.x"), first, last, major);
}
