// Installed releases, each an immutable folder with a manifest.
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "archive/origin.h"
#include "archive/package.h"

enum { STORE_FORMAT = 1 };

typedef struct {
    const char *id; // its folder's name
    const char *folder;
    const char *staged; // where it waits, until a change moves it into the store
    Version cudnn, cuda;
    Platform platform;
    const char *source_name, *source_sha256, *verdict;
    uint64_t time, size;
    List files;          // PackageFile
    const char *problem; // why its manifest cannot be used
} Release;

// Oldest version first.
List store_releases(Context *ctx, const char *store);
// By id, or by the start of a version and optionally its CUDA.
List store_matching(Context *ctx, const char *store, const char *wanted, Version cuda);
// Whether every file is there at its size and, if `by_hash`, with its bytes.
bool release_is_whole(Context *ctx, const Release *release, bool by_hash);
// "cuDNN 9.5.0.50 for CUDA 12"
const char *release_label(Context *ctx, const Release *release);
const char *release_library_folder(Context *ctx, const Release *release);

// The stored release that already has the package's files, or a new one staged under `scratch`.
Release *store_stage(Context *ctx, const char *store, const Package *package, const Source *source,
                     const Origin *origin, const char *scratch);

#endif
