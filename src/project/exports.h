// A lock, as other tools' files.
#ifndef PROJECT_EXPORTS_H
#define PROJECT_EXPORTS_H

#include "project/lock.h"
#include "releases/download/network.h"

typedef struct {
    const char *name, *text;
} Export;

// `kind` is "conda", "pip" or "docker".
MUST_CHECK bool lock_export(const Network *network, const Lock *lock, const char *kind, Export *export);

// Fails when `path` is a file that no export wrote.
MUST_CHECK bool check_export_may_replace(Context *ctx, const char *path);

#endif
