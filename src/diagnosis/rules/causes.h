// Why a library was not found.
#ifndef DIAGNOSIS_RULES_CAUSES_H
#define DIAGNOSIS_RULES_CAUSES_H

#include "diagnosis/rules/rules.h"

typedef struct {
    FindingId id;
    const char *folder; // where the file is instead
    const char *detail; // a PATH entry, or the version that is there
    const Load *load;
    List names, paths;
    bool required;
} Cause;

// Its id is FINDING_NONE when another rule speaks for it.
Cause find_cause(const Judge *judge, const Load *load);

#endif
