// Carrying out one step. Every state that a crash can leave in between is one that step_revert accepts.
#ifndef JOURNAL_STEPS_STEPS_H
#define JOURNAL_STEPS_STEPS_H

#include "journal/records/journal.h"

// Creates a folder, or puts the new content beside its place.
MUST_CHECK bool step_prepare(Context *ctx, Step *step);
// Fails unless the path is as the plan found it.
MUST_CHECK bool step_check_unchanged(Context *ctx, const Step *step);
// Moves the old content to `backup` and the new into place.
MUST_CHECK bool step_commit(Context *ctx, const Step *step, const char *backup);
// Brings back the old content from any point of the above. Safe to repeat; fails at content that is neither.
MUST_CHECK bool step_revert(Context *ctx, const Step *step, const char *backup);
// Whether someone else has put something at the step's path.
MUST_CHECK bool step_examine(Context *ctx, const Step *step, Node *current, bool *foreign);
MUST_CHECK bool step_check_backup(Context *ctx, const Step *step, const char *backup);
MUST_CHECK bool step_check_not_in_use(Context *ctx, const Step *step);
void steps_flush_folders(Context *ctx, const Change *change);

#endif
