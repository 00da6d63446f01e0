// Installed releases, each an immutable folder with a manifest.
#ifndef RELEASES_STORE_STORE_H
#define RELEASES_STORE_STORE_H

#include "releases/store/release.h"

// cuDNN before CUDA, and the oldest version first.
ReleaseList store_releases(Context *ctx, const char *store);
// What a VERSION on the command line means: "9.5", "9.5+cuda12" or "cuda@12.6". Unknown when it is none of them.
Version wanted_version(Context *ctx, const char *wanted, bool *is_cuda);
// The VERSION that means this build, as pins and locks write it: "9.5.0.50+cuda12" or "cuda@12.6.3".
const char *pin_word(Context *ctx, Version cudnn, Version cuda);
// By id, or by the start of a version and optionally its CUDA.
ReleaseList store_matching(Context *ctx, const char *store, const char *wanted, Version cuda);

// Files that are to become a release.
typedef struct {
    BuildId build;
    PackageFileList files; // PackageFile
    Provenance source;
    bool needs_same_source; // a stored release with the same files from another archive will not do
} Draft;

// For copying a release into another store.
Draft draft_of_release(const Release *release);
// The stored release that already has the draft's files, or a new one staged under `scratch`.
Release *store_stage(Context *ctx, const char *store, const Draft *draft, const char *scratch);

#endif
