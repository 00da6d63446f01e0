// The files that make up a cuDNN release, and their names on each system.
#ifndef CORE_CATALOG_PARTS_H
#define CORE_CATALOG_PARTS_H

#include "core/base/platform.h"
#include "core/base/version.h"
#include "core/catalog/table.h"

// A part is one of cuDNN's libraries. The "front" is the main one, cudnn64_9.dll or libcudnn.so.9, which programs link
// to and which loads the others.
#define FRONT_PART "cudnn"

typedef enum {
    ROLE_NONE,
    ROLE_LIBRARY,
    ROLE_HEADER,
    ROLE_LINKER_INPUT, // .lib, .a, or an unversioned .so
} Role;

typedef struct {
    Role role;
    System system;    // unknown for a header
    const char *part; // for a library: FRONT_PART, "ops", "cnn_infer"...
    Version version;  // for a library: as much as its name tells, at least the major
} PartName;
typedef LIST_OF(PartName) PartNameList;

// A name that passes holds only letters, digits, `_` and `.`, so it is safe in any folder.
PartName part_name_parse(Context *ctx, const char *file_name);
// The name that programs load: cudnn_ops64_9.dll or libcudnn_ops.so.9.
const char *part_file_name(Context *ctx, System system, const char *part, int major);

// Rows of data/cudnn_parts.tsv, each after the parts that it imports.
RowList release_parts(Context *ctx, Version release);
// Of the release's parts, those not among `present`. The graph-JIT subset lacks none.
StringList missing_parts(Context *ctx, Version release, StringList present);
// The version that cudnn_version.h, or cuDNN 7's cudnn.h, defines.
Version header_version(Context *ctx, const char *text);
// The CUDA major that a cuDNN library is built for, from the cuBLAS names that it imports or holds.
Version cuda_from_library_names(StringList names);

#endif
