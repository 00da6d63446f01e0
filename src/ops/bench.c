#include "ops/operation.h"

static bool bench(Operation *op) {
    return fail(op->ctx, "usage", "use cudnnctl verify", "bench is not in this build");
}

cudnnctl_result *cudnnctl_bench(const cudnnctl_request *request) {
    return operation_run(request, bench);
}
