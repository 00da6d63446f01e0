// The files of one of CUDA's archives or wheels, laid out as a toolkit has them.
#ifndef RELEASES_ARCHIVE_CUDA_PACKAGE_H
#define RELEASES_ARCHIVE_CUDA_PACKAGE_H

#include "core/catalog/parts.h"
#include "releases/archive/package.h"

typedef struct {
    Version cuda;
    Platform platform;
    bool for_building; // headers, import libraries and compilers too
} CudaKind;

// Unpacks under `scratch`, and adds a PackageFile to `files` for each that it does not have yet.
MUST_CHECK bool cuda_unpack(Context *ctx, const char *archive, const char *scratch, const CudaKind *kind,
                            PackageFileList *files);
// "bin", "bin/x64" or "lib64"
const char *cuda_library_folder(Version cuda, Platform platform);
Role cuda_file_role(Context *ctx, const char *relative);

#endif
