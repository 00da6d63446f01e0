// What each framework release is built for.
#ifndef CATALOG_FRAMEWORKS_H
#define CATALOG_FRAMEWORKS_H

#include "base/platform.h"
#include "base/version.h"
#include "catalog/table.h"

// The first row of data/frameworks.tsv for that release on that system, for that CUDA if there is one. Or NULL.
const Row *framework_row(Context *ctx, const char *name, Version version, System system, Version cuda);

#endif
