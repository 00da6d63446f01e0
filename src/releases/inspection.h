// Examining an archive or folder for inspect and install: its format, its hash, and the builds of cuDNN in it.
#ifndef RELEASES_INSPECTION_H
#define RELEASES_INSPECTION_H

#include "api/operation.h"
#include "releases/archive/origin.h"
#include "releases/archive/package.h"
#include "releases/store/store.h"

typedef struct {
    Source source;
    Origin origin;
    NameClaims claims;
    bool vouched_for;  // its hash is the one given with --sha256
    const char *given; // the hash that it must have, or NULL
    const char *stamp; // of the file as it was found
    PackageList packages;
} Inspection;

typedef enum {
    TO_DESCRIBE,
    TO_INSTALL, // refuses what inspection_origin_fault finds
} Purpose;

// Recognises the request's archive, and reads its directory.
MUST_CHECK bool inspection_open(Operation *op, Inspection *inspection);
// The same for any file. `given` is the hash that it must have, or NULL.
MUST_CHECK bool inspection_read(Operation *op, const char *path, const char *given, Inspection *inspection);
// --sha256, or NULL.
MUST_CHECK bool read_given_hash(Operation *op, const char **hash);
// Why install refuses it: it is not the official file of its name, and not vouched for. Else ERR_NONE.
Error inspection_origin_fault(Context *ctx, const Inspection *inspection);
// Hashes it and unpacks it under `scratch`, both at once, and finds at least one package. A wrong hash is reported
// before any other fault.
MUST_CHECK bool inspection_unpack(Operation *op, Inspection *inspection, const char *scratch, Purpose purpose);
// If a whole release in `store` came from these bytes, makes that the package, and nothing need be unpacked.
MUST_CHECK bool inspection_find_stored(Operation *op, Inspection *inspection, const char *store);
MUST_CHECK bool inspection_check_package(Operation *op, const Inspection *inspection, const Package *package);
// Asks before a file with no known hash is installed.
MUST_CHECK bool inspection_accept_origin(Operation *op, const Inspection *inspection, const Package *package);
Draft inspection_draft(const Inspection *inspection, const Package *package);

#endif
