// bench's options, as the request that its child follows.
#ifndef COMMANDS_BENCH_OPTIONS_H
#define COMMANDS_BENCH_OPTIONS_H

#include "api/operation.h"

// As src/verify/gpu/work.h describes it. NULL after a usage failure.
json_t *bench_request(Operation *op);

#endif
