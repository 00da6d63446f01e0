#include "catalog/frameworks.h"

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
