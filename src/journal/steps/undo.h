// Going backwards, for the other files of this folder.
#ifndef JOURNAL_STEPS_UNDO_H
#define JOURNAL_STEPS_UNDO_H

#include "journal/steps/change.h"

// Keeps another user's cudnnctl out of the folder that the change places files in.
MUST_CHECK bool change_lock_target(Context *ctx, Change *change);
// Takes back a change that never completed, and drops its record.
MUST_CHECK bool change_roll_back(Context *ctx, Change *change, Settling settling);
// Completes an undo that was interrupted.
MUST_CHECK bool change_finish_undo(Context *ctx, Change *change, Settling settling);

#endif
