// A snapshot without the names of users and of the computer, that still gives the same diagnosis.
#ifndef DIAGNOSIS_ANONYMOUS_H
#define DIAGNOSIS_ANONYMOUS_H

#include "diagnosis/survey/survey.h"

typedef struct {
    json_t *record;
    StringList kept_names; // the diagnosis needs these words, so only home folders of those names were renamed
} AnonymousSnapshot;

// `target` is the full path that was named, or NULL.
AnonymousSnapshot take_anonymous_snapshot(const Survey *survey, const char *target);

#endif
