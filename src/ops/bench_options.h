// bench's options, as the request that its child follows.
#ifndef OPS_BENCH_OPTIONS_H
#define OPS_BENCH_OPTIONS_H

#include "operation/operation.h"

// As src/gpu/work.h describes it. NULL after a usage failure.
json_t *bench_request(Operation *op);

#endif
