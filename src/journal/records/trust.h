// What a run with an administrator's rights refuses to rely on.
#ifndef JOURNAL_RECORDS_TRUST_H
#define JOURNAL_RECORDS_TRUST_H

#include "core/os/owners.h"
#include "journal/records/home.h"

// Fails if anyone beyond `allowed` could have written `path`.
MUST_CHECK bool check_writers(Context *ctx, const char *path, Writers allowed);
// The home, its journal and its store. An ordinary user's own home is theirs to share.
MUST_CHECK bool check_home_trusted(Context *ctx, const Home *home);
MUST_CHECK bool check_record_trusted(Context *ctx, const Change *change);
// Fails if a setting of the whole computer would lead to something that an ordinary user can replace.
MUST_CHECK bool check_guarded(Context *ctx, const char *path);

#endif
