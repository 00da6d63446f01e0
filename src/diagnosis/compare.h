// How the computers of several snapshots differ, in what decides whether cuDNN works.
#ifndef DIAGNOSIS_COMPARE_H
#define DIAGNOSIS_COMPARE_H

#include "core/base/list.h"

// The computers that agree on a subject.
typedef struct {
    const char *value; // NULL when they have no such thing
    List labels;
} Agreement;

typedef struct {
    const char *subject;
    List agreements; // at least two
} Difference;

// `labels` stand for the `files` in the differences. Subjects and values are for programs, and so in English.
MUST_CHECK bool compare_snapshots(Context *ctx, List files, List labels, List *differences);

#endif
