// The status codes of the driver, cuBLAS and cuDNN.
#ifndef VERIFY_GPU_STATUSES_H
#define VERIFY_GPU_STATUSES_H

#include "core/base/str.h"

// `function` tells whose status it is; `major` is cuDNN's. "CUDNN_STATUS_BAD_PARAM (2000)", or "status 77".
const char *status_text(Context *ctx, const char *function, int major, int status);
// The id of the finding that the status points to, or NULL.
const char *status_finding(Context *ctx, const char *function, int major, int status);

#endif
