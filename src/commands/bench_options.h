// bench's options, as the request that its child follows.
#ifndef COMMANDS_BENCH_OPTIONS_H
#define COMMANDS_BENCH_OPTIONS_H

#include "api/operation.h"
#include "verify/gpu/problem.h"

MUST_CHECK bool read_bench_request(Operation *op, BenchRequest *request);

#endif
