// What runs inside a child of the helper program.
#ifndef VERIFY_CHILDREN_CHILD_H
#define VERIFY_CHILDREN_CHILD_H

#include "core/os/child_report.h"

// Asks NVML, then the driver API.
void child_query_driver(Context *ctx);
// Carries out "verb=subject" instructions. For those that need no GPU, data/python/probe.py is its twin.
void child_follow(Context *ctx, List instructions);

#endif
