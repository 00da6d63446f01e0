// Which stored release a command means.
#ifndef PLACES_CHOOSE_RELEASE_H
#define PLACES_CHOOSE_RELEASE_H

#include "api/operation.h"
#include "core/os/owners.h"
#include "diagnosis/survey/survey.h"
#include "releases/store/release.h"

// The stored release that VERSION means, newest first among equals; `survey` may narrow the CUDA variant.
const Release *choose_release(Operation *op, ReleaseList releases, const Survey *survey);
// The same choice among BuildIds, such as those of an archive.
const BuildId *choose_build(Operation *op, BuildIdList builds, const Survey *survey);
// The stored releases and toolkits that `word` and `cuda` match, the best last.
ReleaseList matching_releases(Operation *op, const char *store, const char *word, Version cuda);
// The same for --cuda; fails when there is none.
ReleaseList find_releases(Operation *op, const char *store, const char *word);
// The one stored release that `word` means; fails when there are several, or only a toolkit.
const Release *choose_release_to_remove(Operation *op, const char *store, const char *word);
// Fails, with the way to mend it, when a stored release is damaged.
MUST_CHECK bool check_stored_copy(Context *ctx, const Release *release, Scrutiny scrutiny);
// Fails when another user could have written a release that an administrator, or every user, would rely on.
MUST_CHECK bool check_release_trusted(Context *ctx, const Release *release, Writers allowed);
// The same for `use`. An elevated step has the `fingerprint` of the release as the user asked for it, and fails if they
// have changed it since.
MUST_CHECK bool check_as_offered(Context *ctx, const Release *release, const char *fingerprint);

#endif
