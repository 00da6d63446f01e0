// What an archive's name claims.
#ifndef ARCHIVE_FILE_NAME_H
#define ARCHIVE_FILE_NAME_H

#include "base/platform.h"
#include "base/str.h"
#include "base/version.h"

typedef struct {
    const char *text, *meaning;
} NameField;

typedef struct {
    Version cudnn, cuda;
    Platform platform;
    List fields;
} NameClaims;

NameClaims name_claims(Context *ctx, const char *file_name);

#endif
