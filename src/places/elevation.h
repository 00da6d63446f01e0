// Running one step of a command with an administrator's rights, in a second cudnnctl.
#ifndef PLACES_ELEVATION_H
#define PLACES_ELEVATION_H

#include "api/operation.h"
#include "journal/records/home.h"
#include "releases/store/release.h"

// Tells an elevated step where the user's release is, and what it has to find there.
StringList from_store_arguments(Context *ctx, const Home *home, const Release *release);
// Offers to run cudnnctl with `arguments` as an administrator. `before` is the command that would have to precede it,
// and `alternative` a way round that needs no such rights; either may be NULL.
MUST_CHECK bool offer_elevation(Operation *op, const char *folder, StringList arguments, const char *before,
                                const char *alternative);
MUST_CHECK bool run_elevated(Operation *op, StringList arguments);
// Puts the id of the change that the step has made in the result, and returns its outline, or NULL.
const Change *put_elevated_change(Operation *op);

#endif
