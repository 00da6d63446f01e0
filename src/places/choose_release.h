// Which stored release a command means.
#ifndef PLACES_CHOOSE_RELEASE_H
#define PLACES_CHOOSE_RELEASE_H

#include "api/operation.h"
#include "core/os/owners.h"
#include "diagnosis/survey/survey.h"
#include "releases/store/release.h"

// The stored release that VERSION means, newest first among equals; `survey` may narrow the CUDA variant.
const Release *choose_release(Operation *op, List releases, const Survey *survey);
// The same choice among BuildIds, such as those of an archive.
const BuildId *choose_build(Operation *op, List builds, const Survey *survey);
// The stored releases and toolkits that `wanted` and --cuda match, the best last; fails when there is none.
List find_releases(Operation *op, const char *store, const char *wanted);
// Fails, with the way to mend it, when a stored release is damaged.
MUST_CHECK bool check_stored_copy(Context *ctx, const Release *release, Scrutiny scrutiny);
// Fails when another user could have written a release that an administrator, or every user, would rely on.
MUST_CHECK bool check_release_trusted(Context *ctx, const Release *release, Writers allowed);

#endif
