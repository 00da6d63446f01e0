// Reading the archive that inspect and install are given.
#ifndef RELEASES_INTAKE_H
#define RELEASES_INTAKE_H

#include "api/operation.h"
#include "releases/archive/origin.h"
#include "releases/archive/package.h"
#include "releases/store/store.h"

typedef struct {
    Source source;
    Origin origin;
    NameClaims claims;
    bool vouched_for;          // its hash is the one given with --sha256
    const char *given, *stamp; // the hash that it must have, and the file as it was found
    List packages;
} Intake;

// Recognises the request's archive, and reads its directory.
MUST_CHECK bool intake_open(Operation *op, Intake *intake);
// The same for any file. `given` is the hash that it must have, or NULL.
MUST_CHECK bool intake_read(Operation *op, const char *path, const char *given, Intake *intake);
// --sha256, or NULL.
MUST_CHECK bool read_given_hash(Operation *op, const char **hash);
// Fails when the file is not the official one of its name, unless it is vouched for.
MUST_CHECK bool intake_check_origin(Operation *op, const Intake *intake);
// Hashes it and unpacks it under `scratch`, both at once, and finds at least one package. A wrong hash is reported
// before any other fault; if `to_install`, so is intake_check_origin's.
MUST_CHECK bool intake_unpack(Operation *op, Intake *intake, const char *scratch, bool to_install);
// If a whole release in `store` came from these bytes, makes that the package, and nothing need be unpacked.
MUST_CHECK bool intake_find_stored(Operation *op, Intake *intake, const char *store);
MUST_CHECK bool intake_check_package(Operation *op, const Intake *intake, const Package *package);
// Asks before a file with no known hash is installed.
MUST_CHECK bool intake_accept_origin(Operation *op, const Intake *intake, const Package *package);
Draft intake_draft(const Intake *intake, const Package *package);

#endif
