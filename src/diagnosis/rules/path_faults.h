// What is wrong with CUDA's and cuDNN's entries on Windows' stored PATH.
#ifndef DIAGNOSIS_RULES_PATH_FAULTS_H
#define DIAGNOSIS_RULES_PATH_FAULTS_H

#include "diagnosis/survey/survey.h"

typedef enum { ENTRY_DEAD, ENTRY_REPEATED, ENTRY_TOO_LATE, ENTRY_MISSING } EntryFault;

typedef enum { PATH_OF_MACHINE, PATH_OF_USER } PathOwner;

typedef struct {
    EntryFault fault;
    PathOwner owner;
    const char *folder;
} PathFault;
typedef LIST_OF(PathFault) PathFaultList;

PathFaultList find_path_faults(const Survey *survey);
// The registry key that holds that PATH.
const char *path_owner_key(PathOwner owner);

#endif
