// What runs inside a child of the helper program.
#ifndef PROBE_CHILD_H
#define PROBE_CHILD_H

#include "os/child_report.h"

// Asks NVML, then the driver API.
void child_query_driver(Context *ctx);
// Carries out "verb=subject" instructions. For those that need no GPU, data/python/probe.py is its twin.
void child_follow(Context *ctx, List instructions);

#endif
