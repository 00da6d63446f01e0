// What each framework release is built for.
#ifndef CORE_CATALOG_FRAMEWORKS_H
#define CORE_CATALOG_FRAMEWORKS_H

#include "core/base/platform.h"
#include "core/base/version.h"
#include "core/catalog/table.h"

// The first row of data/frameworks.tsv for that release on that system, for that CUDA if there is one. Or NULL.
const Row *framework_row(Context *ctx, const char *name, Version version, System system, Version cuda);

// The row of data/framework_names.tsv for any of a framework's spellings, or NULL.
const Row *framework_named(Context *ctx, const char *spelling);
bool framework_has_gpu_build(Context *ctx, const char *name, Version version, System system);

typedef struct {
    RowList rows; // of data/frameworks.tsv
    bool listed;  // false when the release is not in the table, and the rows are those of the nearest one
} FrameworkRows;

// Every row for that release, or for all releases when the version is unknown.
FrameworkRows framework_rows(Context *ctx, const char *name, Version version, System system);

#endif
