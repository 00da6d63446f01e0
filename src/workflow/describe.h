// The JSON of things that several results share. docs/json.md is the reference.
#ifndef WORKFLOW_DESCRIBE_H
#define WORKFLOW_DESCRIBE_H

#include "diagnose/finding.h"
#include "journal/journal.h"
#include "store/store.h"
#include "survey/survey.h"

json_t *describe_target(Context *ctx, const Target *target);
json_t *describe_findings(List findings);
json_t *describe_release(Context *ctx, const Release *release);
// Steps as they are made, or as undo takes them back.
json_t *describe_steps(List steps, bool backwards);
json_t *describe_change(Context *ctx, const Change *outline);

#endif
