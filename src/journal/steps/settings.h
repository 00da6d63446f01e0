// Carrying out a step on a setting. Others edit these too, so going back takes out only our part.
#ifndef JOURNAL_STEPS_SETTINGS_H
#define JOURNAL_STEPS_SETTINGS_H

#include "journal/records/journal.h"

MUST_CHECK bool setting_commit(Context *ctx, const Step *step);
MUST_CHECK bool setting_revert(Context *ctx, const Step *step);
// Whether someone else has edited inside our block, or given a variable other than PATH a value of their own.
bool setting_is_foreign(const Step *step, Node current);
// Runs ldconfig, or tells running programs, if the change touched what they read.
MUST_CHECK bool settings_announce(Context *ctx, const Change *change);

#endif
