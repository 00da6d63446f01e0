// What an archive's name claims.
#ifndef RELEASES_ARCHIVE_FILE_NAME_H
#define RELEASES_ARCHIVE_FILE_NAME_H

#include "core/base/platform.h"
#include "core/base/str.h"
#include "core/base/version.h"

typedef struct {
    const char *text, *meaning;
} NameField;
typedef LIST_OF(NameField) NameFieldList;

typedef struct {
    Version cudnn, cuda;
    Platform platform;
    NameFieldList fields;
} NameClaims;

NameClaims name_claims(Context *ctx, const char *file_name);

#endif
