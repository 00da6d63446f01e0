#include "verify/gpu/convolution.h"

#include "verify/gpu/reference.h"
#include "verify/gpu/statuses.h"

// With descriptors as plain pointers, the calls of the three passes have the same types.
#define PASS_FUNCTIONS(pass)                                                                                           \
    {                                                                                                                  \
        "cudnnGetConvolution" pass "Algorithm_v7", "cudnnFindConvolution" pass "Algorithm",                            \
            "cudnnGetConvolution" pass "WorkspaceSize", "cudnnConvolution" pass                                        \
    }

static const struct {
    const char *heuristic, *autotune, *workspace, *run;
} functions[PASS_COUNT] = {PASS_FUNCTIONS("Forward"), PASS_FUNCTIONS("BackwardData"), PASS_FUNCTIONS("BackwardFilter")};

// From cuDNN 8 on, the default lets FP32 data be multiplied as TF32.
static cudnnMathType_t math_type(const Device *device, Precision precision) {
    if (precision == PRECISION_FP16) {
        return CUDNN_TENSOR_OP_MATH;
    }
    if (precision == PRECISION_FP32 && device->major >= 8) {
        return CUDNN_FMA_MATH;
    }
    return CUDNN_DEFAULT_MATH;
}

Convolution convolution_new(Device *device, const Problem *problem, Pass pass, Tensor *input, Tensor *filter,
                            Tensor *output) {
    Convolution convolution = {.device = device, .problem = problem, .pass = pass, .tensors = {input, filter, output}};
    CUDNN(device, cudnnCreateConvolutionDescriptor, &convolution.descriptor);
    CUDNN(device, cudnnSetConvolution2dDescriptor, convolution.descriptor, problem->pad_h, problem->pad_w,
          problem->stride_h, problem->stride_w, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT);
    CUDNN(device, cudnnSetConvolutionMathType, convolution.descriptor, math_type(device, problem->precision));
    return convolution;
}

Tensor *convolution_result(const Convolution *convolution) {
    return convolution->tensors[pass_roles[convolution->pass].result];
}

static void *descriptor_of(const Convolution *convolution, TensorRole role) {
    const Tensor *tensor = convolution->tensors[role];
    return role == TENSOR_FILTER ? tensor->filter : tensor->descriptor;
}

static Ranking rank(const Convolution *convolution, const char *function) {
    Device *device = convolution->device;
    PassRoles roles = pass_roles[convolution->pass];
    Ranking ranking = {0};
    int status = ((cudnnFindConvolutionForwardAlgorithm_call)device_announce(device, device->cudnn, function))(
        device->handle, descriptor_of(convolution, roles.first), descriptor_of(convolution, roles.second),
        convolution->descriptor, descriptor_of(convolution, roles.result), MOST_RECORDS, &ranking.count,
        ranking.records);
    device_require(device, function, status);
    return ranking;
}

Ranking convolution_heuristic(const Convolution *convolution) {
    return rank(convolution, functions[convolution->pass].heuristic);
}

Ranking convolution_autotune(const Convolution *convolution) {
    return rank(convolution, functions[convolution->pass].autotune);
}

static int launch(const Convolution *convolution) {
    static const float one = 1;
    static const float zero = 0;
    Device *device = convolution->device;
    PassRoles roles = pass_roles[convolution->pass];
    Tensor *const *tensors = convolution->tensors;
    return ((cudnnConvolutionForward_call)device_announce(device, device->cudnn, functions[convolution->pass].run))(
        device->handle, &one, descriptor_of(convolution, roles.first), tensors[roles.first]->memory,
        descriptor_of(convolution, roles.second), tensors[roles.second]->memory, convolution->descriptor,
        convolution->algorithm, device_pointer(convolution->workspace), convolution->workspace_size, &zero,
        descriptor_of(convolution, roles.result), tensors[roles.result]->memory);
}

void convolution_start(const Convolution *convolution) {
    device_require(convolution->device, functions[convolution->pass].run, launch(convolution));
}

// A failure stops the child, unless the status tables give it a finding that matches the pattern `excused`.
static Attempt attempt(Device *device, const char *function, int status, const char *excused) {
    if (status && !str_match(status_finding(device->ctx, function, device->major, status), excused)) {
        device_require(device, function, status);
    }
    return (Attempt){function, status};
}

void convolution_free_workspace(Convolution *convolution) {
    if (convolution->workspace) {
        device_wait(convolution->device);
        DRIVER(convolution->device, cuMemFree_v2, convolution->workspace);
    }
    convolution->workspace = 0;
    convolution->workspace_size = 0;
}

static Attempt reserve_workspace(Convolution *convolution) {
    Device *device = convolution->device;
    PassRoles roles = pass_roles[convolution->pass];
    const char *function = functions[convolution->pass].workspace;

    convolution_free_workspace(convolution);
    int status = ((cudnnGetConvolutionForwardWorkspaceSize_call)device_announce(device, device->cudnn, function))(
        device->handle, descriptor_of(convolution, roles.first), descriptor_of(convolution, roles.second),
        convolution->descriptor, descriptor_of(convolution, roles.result), convolution->algorithm,
        &convolution->workspace_size);
    if (status || !convolution->workspace_size) {
        // The heuristic has taken these descriptors, so a bad parameter here is the algorithm.
        return attempt(device, function, status, "gpu-unsupported|gpu-bad-parameter");
    }

    CUdeviceptr address = 0;
    status = DRIVER_FUNCTION(device, cuMemAlloc_v2)(&address, convolution->workspace_size);
    if (!status) {
        convolution->workspace = address;
    }
    return attempt(device, "cuMemAlloc_v2", status, "gpu-out-of-memory");
}

Attempt convolution_try(Convolution *convolution, int algorithm) {
    convolution->algorithm = algorithm;
    Attempt reserved = reserve_workspace(convolution);
    if (reserved.status) {
        return reserved;
    }

    tensor_spoil(convolution_result(convolution));
    return attempt(convolution->device, functions[convolution->pass].run, launch(convolution), "gpu-unsupported");
}

void convolution_try_best(Convolution *convolution, const Ranking *ranking) {
    Attempt last = {functions[convolution->pass].heuristic, ranking->records[0].status};
    for (int i = 0; i < ranking->count; i++) {
        if (ranking->records[i].status) {
            continue;
        }
        last = convolution_try(convolution, ranking->records[i].algo);
        if (!last.status) {
            return;
        }
    }

    device_require(convolution->device, last.function, last.status);
    device_stop(convolution->device, "no-algorithm", json_pack("{ss}", "function", last.function));
}

double convolution_error(const Convolution *convolution) {
    Tensor *const *tensors = convolution->tensors;
    tensor_download(convolution_result(convolution));
    const float *values[] = {tensors[TENSOR_INPUT]->values, tensors[TENSOR_FILTER]->values,
                             tensors[TENSOR_OUTPUT]->values};
    return reference_error(convolution->problem, convolution->pass, values);
}

double convolution_tolerance(const Convolution *convolution) {
    return error_tolerance(convolution->problem->precision,
                           algorithm_name(convolution->device->ctx, convolution->pass, convolution->algorithm));
}

void convolution_check(Convolution *convolution, const char *name) {
    Ranking ranking = convolution_heuristic(convolution);
    convolution_try_best(convolution, &ranking);
    device_judge(convolution->device, name, convolution_error(convolution), convolution_tolerance(convolution));
}
