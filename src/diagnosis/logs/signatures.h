// From the parts of a log to the causes that they suggest, by data/log_signatures.tsv.
#ifndef DIAGNOSIS_LOGS_SIGNATURES_H
#define DIAGNOSIS_LOGS_SIGNATURES_H

#include "diagnosis/rules/finding.h"

typedef struct {
    FindingCode code;
    int score;
    const char *wording; // a row of data/log_wordings.tsv, or NULL for the code's usual words
} Suspect;
typedef LIST_OF(Suspect) SuspectList;

typedef enum { LOG_UNRELATED, LOG_ABOUT_GPU } LogSubject;

// What the suspects would explain. With the last two, the program went on and stopped at an unrelated error.
typedef enum { BEARS_ON_THE_ERROR, BEARS_ON_AN_EARLIER_ERROR, BEARS_ON_A_WARNING } LogBearing;

typedef struct {
    LogSubject subject;   // it may be about a GPU, and yet have no suspect
    System system;        // that it was written on, if it shows that
    SuspectList suspects; // likeliest first
    LogBearing bearing;
    StringList statuses;  // the names of those that the log gives by number
    StringList libraries; // NVIDIA's, by the file names that it gives
    StringList harmless;  // for each message that only looks like an error, a sentence that says so
    bool is_guess;        // the words show only what kind of thing failed, and the suspects are that kind's commonest
    bool any_error;       // whatever doctor finds could be behind it
} LogReading;

// Takes time and memory in proportion to the text.
LogReading log_read(Context *ctx, const char *text);

#endif
