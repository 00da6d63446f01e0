// One installed release of cuDNN or CUDA.
#ifndef RELEASES_STORE_RELEASE_H
#define RELEASES_STORE_RELEASE_H

#include "core/base/json.h"
#include "releases/archive/origin.h"
#include "releases/archive/package.h"

enum { STORE_FORMAT = 1 };

// An archive that a stored CUDA was made from.
typedef struct {
    const char *component; // its name in NVIDIA's manifests
    const char *name, *sha256;
} Ingredient;

typedef struct {
    const char *id; // its folder's name
    const char *folder;
    const char *staged; // where it waits, until a change moves it into the store
    bool is_cuda;       // CUDA's libraries, with no cuDNN
    Version cudnn, cuda;
    Platform platform;
    const char *source_name, *source_sha256, *verdict;
    const char *source_path;
    uint64_t source_size;   // 0 unless the source held this release alone
    bool needs_same_source; // in a draft: the same files from another archive will not do
    uint64_t time, size;
    List files;          // PackageFile
    const char *problem; // why its manifest cannot be used
    bool has_damaged_manifest;
    List ingredients;
    const char *toolkit_libraries; // set when it only stands for a toolkit from NVIDIA's installer
} Release;

typedef enum {
    BY_SIZE,
    BY_STAMP, // a file is read only if it has been written to
    BY_BYTES,
} Scrutiny;

bool release_is_whole(Context *ctx, const Release *release, Scrutiny scrutiny);
// One hash for all its files' names and contents.
const char *release_fingerprint(Context *ctx, const Release *release);
// "cuDNN 9.5.0.50 for CUDA 12"
const char *release_label(Context *ctx, const Release *release);
const char *release_library_folder(Context *ctx, const Release *release);

Version release_version(const Release *release);
// "cudnn9" or "cuda12": releases of one name exclude each other in a place.
const char *release_set_name(Context *ctx, const Release *release);
// Where its front library, or one of CUDA's, is once it has been placed in `folder`.
const char *release_front(Context *ctx, const Release *release, const char *folder);
// Whether it was made from these archives, and perhaps from more.
bool release_has_ingredients(const Release *release, List ingredients);
// Its file of that name, or NULL.
const PackageFile *release_file(const Release *release, const char *name);
// Its folder of libraries, after its folder of programs if it has another.
List release_path_folders(Context *ctx, const Release *release);
json_t *describe_release(Context *ctx, const Release *release);

#endif
