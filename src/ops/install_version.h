// install VERSION: choosing a download, and placing it.
#ifndef OPS_INSTALL_VERSION_H
#define OPS_INSTALL_VERSION_H

#include "journal/home.h"
#include "operation/operation.h"

MUST_CHECK bool install_version(Operation *op, const Home *home, const char *wanted, Version cuda, List places);

#endif
