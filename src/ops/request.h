// The inside of a request.
#ifndef OPS_REQUEST_H
#define OPS_REQUEST_H

#include "ops/operation.h"

struct cudnnctl_request {
    json_t *options; // an array of values for each name
    cudnnctl_progress progress;
    cudnnctl_ask ask;
    void *user;
};

#endif
