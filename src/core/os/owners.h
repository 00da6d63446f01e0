// Who could have written a file, which decides what an administrator's run may rely on.
#ifndef CORE_OS_OWNERS_H
#define CORE_OS_OWNERS_H

#include "core/base/context.h"

// Each includes the administrators.
typedef enum { WRITERS_ADMINISTRATORS, WRITERS_THIS_USER, WRITERS_ITS_OWNER, WRITERS_OTHERS } Writers;

// An absent path has only the administrators. For a folder `above` what matters, only those count who could swap
// what is already in it.
Writers os_writers(Context *ctx, const char *path, bool above);
// A folder that only administrators, and with `for_this_user` this user too, can change. An existing one is left as it
// is.
MUST_CHECK bool os_make_guarded_folder(Context *ctx, const char *path, bool for_this_user);
bool os_is_administrator(void);

// Whether only administrators can change `path`, or its nearest existing parent, or lead that name elsewhere.
bool is_guarded(Context *ctx, const char *path);

#endif
