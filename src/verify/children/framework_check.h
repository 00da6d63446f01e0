// verify's framework layer: a convolution through a framework, in the target's own interpreter.
#ifndef VERIFY_CHILDREN_FRAMEWORK_CHECK_H
#define VERIFY_CHILDREN_FRAMEWORK_CHECK_H

#include "diagnosis/rules/finding.h"
#include "verify/children/subject.h"

typedef struct {
    Conclusion conclusion;
    json_t *details; // as docs/verifying.md has them
} FrameworkCheck;

// Those that data/python/framework.py knows. Like doctor, it passes over a CPU build that only does side jobs.
List checkable_frameworks(const Survey *survey);
// `gpus` are indexes, as text.
FrameworkCheck check_framework(const Survey *survey, const Framework *framework, List gpus, Findings *findings);

#endif
