#include "core/catalog/frameworks.h"

const Row *framework_row(Context *ctx, const char *name, Version version, System system, Version cuda) {
    const Row *best = NULL;
    int best_score = -1;
    EACH (const Row, row, table_rows(ctx, "frameworks.tsv")) {
        if (!str_equal(cell(row, "framework"), name) ||
            !str_after(cell(row, "systems"), system == SYSTEM_WINDOWS ? "windows" : "linux") ||
            !version_in_range(version, cell(row, "version"))) {
            continue;
        }
        Version listed = version_cut(version_find(cell(row, "cuda")), 2);
        if (version_conflicts(version_cut(listed, 1), cuda)) {
            continue;
        }
        int score = version_agrees(listed, cuda);
        if (score > best_score) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

const Row *framework_named(Context *ctx, const char *spelling) {
    EACH (const Row, row, table_rows(ctx, "framework_names.tsv")) {
        if (str_match(spelling, cell(row, "spellings"))) {
            return row;
        }
    }
    return NULL;
}

bool framework_has_gpu_build(Context *ctx, const char *name, Version version, System system) {
    const char *last = system == SYSTEM_WINDOWS ? cell(framework_named(ctx, name), "windows_until") : NULL;
    return !str_equal(last, "none") && version_compare(version, version_parse(last)) <= 0;
}

static List rows_of(Context *ctx, List all, Version version, const char *system) {
    List rows = {0};
    EACH (const Row, row, all) {
        bool meant = !version.count || version_in_range(version, cell(row, "version"));
        list_add(ctx, &rows, meant && str_after(cell(row, "systems"), system) ? row : NULL);
    }
    return rows;
}

List framework_rows(Context *ctx, const char *name, Version version, System system, bool *listed) {
    const char *system_name = system == SYSTEM_WINDOWS ? "windows" : "linux";
    List all = {0};
    Version nearest = {0};
    EACH (const Row, row, table_rows(ctx, "frameworks.tsv")) {
        Version first = str_equal(cell(row, "framework"), name) ? version_parse(cell(row, "version")) : (Version){0};
        list_add(ctx, &all, first.count ? row : NULL);
        if (first.count &&
            (!nearest.count || (version_compare(first, version) <= 0 && version_compare(first, nearest) > 0))) {
            nearest = first;
        }
    }
    List rows = rows_of(ctx, all, version, system_name);
    *listed = rows.count > 0;
    rows = rows.count ? rows : rows_of(ctx, all, nearest, system_name);
    return rows.count ? rows : rows_of(ctx, all, nearest, "");
}
