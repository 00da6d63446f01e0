// Recognising kinds of error message, by data/log_terms.tsv and data/log_signatures.tsv.
#ifndef DIAGNOSIS_LOGS_SIGNATURES_H
#define DIAGNOSIS_LOGS_SIGNATURES_H

#include "diagnosis/rules/finding.h"

typedef struct {
    FindingCode code;
    int score;
} Suspect;
typedef LIST_OF(Suspect) SuspectList;

typedef struct {
    SuspectList suspects; // likeliest first
    StringList statuses;  // the names of cuDNN statuses that the log gives by number
    bool any_error;       // whatever doctor finds could be behind it
} LogReading;

// One pass over the text.
LogReading log_read(Context *ctx, const char *text);

#endif
