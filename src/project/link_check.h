// Compiling, linking and running a small program against one cuDNN.
#ifndef PROJECT_LINK_CHECK_H
#define PROJECT_LINK_CHECK_H

#include "diagnosis/machine/machine.h"
#include "project/build_settings.h"

typedef struct {
    bool skipped, passed;
    const char *message;
} LinkCheck;

LinkCheck check_link(Machine *machine, const BuildSettings *settings);

#endif
