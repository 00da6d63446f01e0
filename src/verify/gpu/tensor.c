#include "verify/gpu/tensor.h"

#include "verify/gpu/half.h"
#include "verify/gpu/reference.h"

Tensor *tensor_new(Device *device, const Problem *problem, TensorRole role) {
    Extent extent = problem_extent(problem, role);
    bool half = problem->precision == PRECISION_FP16;
    cudnnDataType_t type = half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
    cudnnTensorFormat_t format = problem->layout == LAYOUT_NHWC ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;

    Tensor *tensor = NEW(device->ctx, Tensor);
    *tensor = (Tensor){.device = device, .count = extent_count(extent)};
    tensor->size = tensor->count * (half ? sizeof(uint16_t) : sizeof(float));
    ANNOUNCED(device, driver, cuMemAlloc_v2, &tensor->address, tensor->size);
    tensor->memory = device_pointer(tensor->address);
    tensor->values = ctx_alloc(device->ctx, tensor->count * sizeof(float));
    if (half) {
        tensor->halves = ctx_alloc(device->ctx, tensor->size);
    }

    CUDNN(device, cudnnCreateTensorDescriptor, &tensor->descriptor);
    CUDNN(device, cudnnSetTensor4dDescriptor, tensor->descriptor, format, type, extent.n, extent.c, extent.h, extent.w);
    if (role == TENSOR_FILTER) {
        CUDNN(device, cudnnCreateFilterDescriptor, &tensor->filter);
        CUDNN(device, cudnnSetFilter4dDescriptor, tensor->filter, type, format, extent.n, extent.c, extent.h, extent.w);
    }
    return tensor;
}

Tensor *tensor_randomise(Tensor *tensor, unsigned seed, float scale) {
    fill_with_noise(tensor->values, tensor->count, seed);
    for (size_t i = 0; i < tensor->count; i++) {
        tensor->values[i] *= scale;
    }
    tensor_upload(tensor);
    return tensor;
}

static void *transfer_buffer(const Tensor *tensor) {
    return tensor->halves ? (void *)tensor->halves : (void *)tensor->values;
}

void tensor_upload(Tensor *tensor) {
    if (tensor->halves) {
        for (size_t i = 0; i < tensor->count; i++) {
            tensor->halves[i] = half_from_float(tensor->values[i]);
        }
    }
    DRIVER(tensor->device, cuMemcpyHtoD_v2, tensor->address, transfer_buffer(tensor), tensor->size);
}

void tensor_download(Tensor *tensor) {
    device_wait(tensor->device);
    DRIVER(tensor->device, cuMemcpyDtoH_v2, transfer_buffer(tensor), tensor->address, tensor->size);
    if (tensor->halves) {
        for (size_t i = 0; i < tensor->count; i++) {
            tensor->values[i] = float_from_half(tensor->halves[i]);
        }
    }
}

void tensor_spoil(Tensor *tensor) {
    DRIVER(tensor->device, cuMemsetD8_v2, tensor->address, 0xFF, tensor->size);
}
