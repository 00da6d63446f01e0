#include "core/catalog/frameworks.h"

#define ANY_SYSTEM ""

// As the "systems" column spells it.
static const char *system_word(System system) {
    return system == SYSTEM_WINDOWS ? "windows" : "linux";
}

const Row *framework_row(Context *ctx, const char *name, Version version, System system, Version cuda) {
    const Row *best = NULL;
    int best_score = -1;
    EACH (const Row, row, table_rows(ctx, "frameworks.tsv")) {
        if (!str_equal(cell(row, "framework"), name) || !str_after(cell(row, "systems"), system_word(system)) ||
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
    if (system != SYSTEM_WINDOWS) {
        return true;
    }
    const char *last = cell(framework_named(ctx, name), "windows_until");
    return !str_equal(last, "none") && version_compare(version, version_parse(last)) <= 0;
}

static RowList rows_of(Context *ctx, RowList all, Version version, const char *system) {
    RowList rows = {0};
    EACH (const Row, row, all) {
        bool meant = !version.count || version_in_range(version, cell(row, "version"));
        if (meant && str_after(cell(row, "systems"), system)) {
            list_add(ctx, &rows, row);
        }
    }
    return rows;
}

// The newest release that is not after `version`, or else the first of the rows.
static Version nearest_release(RowList rows, Version version) {
    Version nearest = {0};
    EACH (const Row, row, rows) {
        Version release = version_parse(cell(row, "version"));
        bool is_nearer = version_compare(release, version) <= 0 && version_compare(release, nearest) > 0;
        if (!nearest.count || is_nearer) {
            nearest = release;
        }
    }
    return nearest;
}

FrameworkRows framework_rows(Context *ctx, const char *name, Version version, System system) {
    RowList all = {0};
    EACH (const Row, row, table_rows(ctx, "frameworks.tsv")) {
        if (str_equal(cell(row, "framework"), name) && version_parse(cell(row, "version")).count) {
            list_add(ctx, &all, row);
        }
    }

    RowList rows = rows_of(ctx, all, version, system_word(system));
    if (rows.count) {
        return (FrameworkRows){.rows = rows, .listed = true};
    }

    Version nearest = nearest_release(all, version);
    rows = rows_of(ctx, all, nearest, system_word(system));
    if (!rows.count) {
        rows = rows_of(ctx, all, nearest, ANY_SYSTEM);
    }
    return (FrameworkRows){.rows = rows};
}
