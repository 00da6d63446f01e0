// The manifest.json of a stored release.
#ifndef RELEASES_STORE_MANIFEST_H
#define RELEASES_STORE_MANIFEST_H

#include "releases/store/release.h"

#define MANIFEST_NAME "manifest.json"

const char *manifest_text(Context *ctx, const Release *release);
// Never NULL: a manifest that cannot be used gives a release with a `problem`.
Release *manifest_read(Context *ctx, const char *folder);

#endif
