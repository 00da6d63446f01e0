// How the computers of several snapshots differ, in what decides whether cuDNN works.
#ifndef DIAGNOSIS_COMPARE_H
#define DIAGNOSIS_COMPARE_H

#include "core/base/list.h"

// The computers that agree on a subject.
typedef struct {
    const char *value; // NULL when they have no such thing
    StringList labels;
} Agreement;
typedef LIST_OF(Agreement) AgreementList;

typedef struct {
    const char *subject;
    AgreementList agreements; // at least two
} Difference;
typedef LIST_OF(Difference) DifferenceList;

// `labels` stand for the `files` in the differences. Subjects and values are for programs, and so in English.
MUST_CHECK bool compare_snapshots(Context *ctx, StringList files, StringList labels, DifferenceList *differences);

#endif
