// NVIDIA's cuDNN releases: their official files, and the CUDA versions that they suit.
#ifndef CORE_CATALOG_RELEASES_H
#define CORE_CATALOG_RELEASES_H

#include "core/base/platform.h"
#include "core/base/version.h"
#include "core/catalog/table.h"

// Rows of data/archives.tsv, or NULL.
const Row *official_by_hash(Context *ctx, const char *sha256);
// Letter case, `-` for `_` and a browser's " (1)" make no difference.
const Row *official_by_name(Context *ctx, const char *file_name);

bool archive_names_agree(Context *ctx, const char *a, const char *b);

// The row of data/cudnn_releases.tsv for that release and CUDA build, or NULL.
const Row *release_row(Context *ctx, Version cudnn, Version cuda);
// Whether the table has releases for that CUDA series, and none of them is of this major.
bool major_skips_cuda(Context *ctx, int major, Version series);
// The variant as NVIDIA names it, from the CUDA that built it: 12.2 is "12" for 8.9, and 11.3 stays "11.3" for 8.2.
Version release_variant(Context *ctx, Version cudnn, Version cuda);

// The lowest compute capability that the release runs on; a newer release than the tables know inherits the last.
Version release_oldest_gpu(Context *ctx, Version cudnn, Version cuda);
// True as well when either is unknown.
bool release_runs_on_gpu(Context *ctx, Version cudnn, Version cuda, Version capability);
// On Windows. False when the release is not known exactly.
bool release_needs_zlibwapi(Context *ctx, Version cudnn);

typedef enum { FIT_UNKNOWN, FIT_TESTED, FIT_SHOULD_WORK, FIT_NO } Fit;

// Whether the cuDNN build `variant` works with CUDA `cuda`.
Fit release_fit(Context *ctx, Version cudnn, Version variant, Version cuda);
const char *fit_name(Fit fit);
// "CUDA 10.1 only", for sentences; NULL when the variant is unknown.
const char *release_cuda_range(Context *ctx, Version cudnn, Version variant);
// Whether NVIDIA tested only some minors of a CUDA major whose later ones should work too.
bool release_names_tested_minors(Context *ctx, Version cudnn, Version variant);

#endif
