// Reading the archive that inspect and install are given.
#ifndef OPS_INTAKE_H
#define OPS_INTAKE_H

#include "archive/origin.h"
#include "archive/package.h"
#include "ops/operation.h"
#include "store/store.h"

typedef struct {
    Source source;
    Origin origin;
    NameClaims claims;
    bool vouched_for; // its hash is the one given with --sha256
    List packages;
} Intake;

// Recognises and hashes the request's archive, and checks --sha256.
MUST_CHECK bool intake_open(Operation *op, Intake *intake);
// The same for any file. `given` is the hash that it must have, or NULL.
MUST_CHECK bool intake_read(Operation *op, const char *path, const char *given, Intake *intake);
// --sha256, or NULL.
MUST_CHECK bool read_given_hash(Operation *op, const char **hash);
// Fails when the file is not the official one of its name, unless it is vouched for.
MUST_CHECK bool intake_check_origin(Operation *op, const Intake *intake);
// Unpacks under `scratch`, and finds at least one package.
MUST_CHECK bool intake_unpack(Operation *op, Intake *intake, const char *scratch);
MUST_CHECK bool intake_check_package(Operation *op, const Intake *intake, const Package *package);
// Asks before a file with no known hash is installed.
MUST_CHECK bool intake_accept_origin(Operation *op, const Intake *intake, const Package *package);
Release intake_draft(const Intake *intake, const Package *package);

#endif
