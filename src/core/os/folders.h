// Making, removing and locking whole folders.
#ifndef CORE_OS_FOLDERS_H
#define CORE_OS_FOLDERS_H

#include "core/base/list.h"

// Each new one is flushed into its parent.
MUST_CHECK bool make_folders(Context *ctx, const char *path);
// Never follows a link.
MUST_CHECK bool remove_tree(Context *ctx, const char *path);
// Best effort: these record no failure.
void discard_tree(Context *ctx, const char *path);
void discard_if_empty(Context *ctx, const char *folder);
// A folder that is removed with the context.
const char *make_scratch_folder(Context *ctx, const char *parent);
// `path`, or its nearest parent that exists.
const char *existing_ancestor(Context *ctx, const char *path);
// The bytes of all the files under the folders. A file with several names counts once.
uint64_t size_of_trees(Context *ctx, StringList folders);
// The same, less the files that have a name elsewhere too.
uint64_t size_freed_by(Context *ctx, StringList folders);
MUST_CHECK bool require_space(Context *ctx, const char *folder, uint64_t needed);

typedef struct HeldLock HeldLock;
// Waits a bounded time for another cudnnctl to let go of the folder, and holds it until the context ends.
// A folder that this context holds already, under any spelling, is not waited for.
MUST_CHECK bool lock_folder(Context *ctx, const char *folder);
// The same, but a refusal by the system goes to `*refusal` unrecorded. A wait that is given up still fails.
MUST_CHECK bool try_lock_folder(Context *ctx, const char *folder, Error *refusal);
// Lets go of the folders that were locked since `ctx->locks` was `earlier`.
void unlock_folders_since(Context *ctx, const HeldLock *earlier);

#endif
