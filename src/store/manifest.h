// The manifest.json of a stored release.
#ifndef STORE_MANIFEST_H
#define STORE_MANIFEST_H

#include "store/release.h"

#define MANIFEST_NAME "manifest.json"

const char *manifest_text(Context *ctx, const Release *release);
// Never NULL: a manifest that cannot be used gives a release with a `problem`.
Release *manifest_read(Context *ctx, const char *folder);

#endif
