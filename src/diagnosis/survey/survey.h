// Everything that is known about a computer and a target before any judgement.
#ifndef DIAGNOSIS_SURVEY_SURVEY_H
#define DIAGNOSIS_SURVEY_SURVEY_H

#include "diagnosis/machine/sequence.h"
#include "diagnosis/survey/copies.h"
#include "diagnosis/survey/driver.h"
#include "diagnosis/survey/frameworks.h"

typedef struct {
    Machine *machine;
    const Target *target;
    Driver driver;
    List toolkits, library_folders, copies, frameworks;
} Survey;

// Asking the driver takes a child process, so it is left to those who need it.
Survey *survey_take(Machine *machine, const Target *target, bool ask_driver);

// Of the highest major, leaving out lone front libraries. NULL when there is none.
const Copy *newest_copy(const Survey *survey);

#endif
