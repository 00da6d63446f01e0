// Everything that is known about a computer and a target before any judgement.
#ifndef SURVEY_SURVEY_H
#define SURVEY_SURVEY_H

#include "machine/sequence.h"
#include "survey/copies.h"
#include "survey/driver.h"
#include "survey/frameworks.h"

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
