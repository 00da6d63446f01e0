// The stored releases that projects pin, as far as cudnnctl knows of those projects.
#ifndef PROJECT_KNOWN_PINS_H
#define PROJECT_KNOWN_PINS_H

#include "releases/store/store.h"

typedef struct {
    const char *project; // its folder
    const Release *release;
} PinnedRelease;
typedef LIST_OF(PinnedRelease) PinnedReleaseList;

// Reads the current project's pin, and those that the journal has written.
PinnedReleaseList find_pinned_releases(Context *ctx, const char *store);

#endif
