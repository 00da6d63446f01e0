// install VERSION: choosing a download, and placing it.
#ifndef COMMANDS_INSTALL_VERSION_H
#define COMMANDS_INSTALL_VERSION_H

#include "api/operation.h"
#include "journal/records/home.h"

MUST_CHECK bool install_version(Operation *op, const Home *home, const char *wanted, Version cuda, List places);

#endif
