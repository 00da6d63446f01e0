// verify's link layer: compiling, linking and running a small program against one cuDNN.
#ifndef PROJECT_LINK_CHECK_H
#define PROJECT_LINK_CHECK_H

#include "api/operation.h"
#include "verify/children/subject.h"

// `loaded` is the main library that the other layers checked, or NULL. Whatever goes wrong is in the conclusion.
Conclusion check_link(Operation *op, const char *loaded);

#endif
