// The cuDNN that a check is about, and what a check comes to.
#ifndef VERIFY_CHILDREN_SUBJECT_H
#define VERIFY_CHILDREN_SUBJECT_H

#include "diagnosis/rules/predict.h"

typedef struct {
    const Survey *survey;
    const Prediction *prediction;
    const CudnnSet *set;
} Subject;
typedef LIST_OF(Subject) SubjectList;

// From best to worst.
typedef enum { GRADE_PASSED, GRADE_SKIPPED, GRADE_FAILED } Grade;

typedef struct {
    Grade grade;
    const char *message;
} Conclusion;

const char *grade_name(Grade grade);
// Each cuDNN that the target loads, once; only those of `major`, unless that is 0.
// When the target's own loads name none, what it holds is tried by a plain load.
SubjectList find_subjects(const Survey *survey, int major);

#endif
