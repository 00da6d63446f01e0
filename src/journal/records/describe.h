// Changes as results show them. docs/json.md is the reference.
#ifndef JOURNAL_RECORDS_DESCRIBE_H
#define JOURNAL_RECORDS_DESCRIBE_H

#include "journal/records/journal.h"

// Steps as they are made, or as undo takes them back.
json_t *describe_steps(StepList steps, Direction direction);
json_t *describe_change(Context *ctx, const Change *outline);

#endif
