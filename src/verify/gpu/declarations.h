// What cudnnctl uses of the driver API, cuBLAS and cuDNN 7, 8 and 9, under NVIDIA's names.
// These are only lists: verify/gpu/api.h declares them, and tests/verify/declarations.c holds them against the real
// headers.
#ifndef VERIFY_GPU_DECLARATIONS_H
#define VERIFY_GPU_DECLARATIONS_H

#include <stddef.h>

// The three cudnnConvolution*AlgoPerf_t, which have one layout.
typedef struct {
    int algo, status;
    float time;
    size_t memory;
    int determinism, mathType;
    int reserved[3];
} AlgorithmRecord;

// clang-format off
#define NVIDIA_TYPES(X) \
    X(CUresult, int) \
    X(CUdevice, int) \
    X(CUdevice_attribute, int) \
    X(CUdeviceptr, unsigned long long) \
    X(CUcontext, void *) \
    X(CUevent, void *) \
    X(CUstream, void *) \
    X(cublasStatus_t, int) \
    X(cublasOperation_t, int) \
    X(cublasHandle_t, void *) \
    X(cudnnStatus_t, int) \
    X(cudnnDataType_t, int) \
    X(cudnnTensorFormat_t, int) \
    X(cudnnMathType_t, int) \
    X(cudnnConvolutionMode_t, int) \
    X(cudnnActivationMode_t, int) \
    X(cudnnNanPropagation_t, int) \
    X(cudnnConvolutionFwdAlgo_t, int) \
    X(cudnnConvolutionBwdDataAlgo_t, int) \
    X(cudnnConvolutionBwdFilterAlgo_t, int) \
    X(cudnnHandle_t, void *) \
    X(cudnnTensorDescriptor_t, void *) \
    X(cudnnFilterDescriptor_t, void *) \
    X(cudnnConvolutionDescriptor_t, void *) \
    X(cudnnActivationDescriptor_t, void *)

#define NVIDIA_RECORDS(X) \
    X(cudnnConvolutionFwdAlgoPerf_t) \
    X(cudnnConvolutionBwdDataAlgoPerf_t) \
    X(cudnnConvolutionBwdFilterAlgoPerf_t)

#define NVIDIA_CONSTANTS(X) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    X(CU_EVENT_DEFAULT, 0) \
    X(CUBLAS_OP_N, 0) \
    X(CUDNN_TENSOR_NCHW, 0) \
    X(CUDNN_TENSOR_NHWC, 1) \
    X(CUDNN_DATA_FLOAT, 0) \
    X(CUDNN_DATA_HALF, 2) \
    X(CUDNN_CROSS_CORRELATION, 1) \
    X(CUDNN_DEFAULT_MATH, 0) \
    X(CUDNN_TENSOR_OP_MATH, 1) \
    X(CUDNN_DETERMINISTIC, 1) \
    X(CUDNN_ACTIVATION_RELU, 1) \
    X(CUDNN_PROPAGATE_NAN, 1)

#define CUDNN_8_CONSTANTS(X) \
    X(CUDNN_FMA_MATH, 3)

#define DRIVER_CALLS(X) \
    X(CUresult, cuInit, (unsigned)) \
    X(CUresult, cuDeviceGetCount, (int *)) \
    X(CUresult, cuDeviceGet, (CUdevice *, int)) \
    X(CUresult, cuDeviceGetName, (char *, int, CUdevice)) \
    X(CUresult, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice)) \
    X(CUresult, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
    X(CUresult, cuCtxSetCurrent, (CUcontext)) \
    X(CUresult, cuCtxSynchronize, (void)) \
    X(CUresult, cuMemGetInfo_v2, (size_t *, size_t *)) \
    X(CUresult, cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
    X(CUresult, cuMemFree_v2, (CUdeviceptr)) \
    X(CUresult, cuMemsetD8_v2, (CUdeviceptr, unsigned char, size_t)) \
    X(CUresult, cuMemcpyHtoD_v2, (CUdeviceptr, const void *, size_t)) \
    X(CUresult, cuMemcpyDtoH_v2, (void *, CUdeviceptr, size_t)) \
    X(CUresult, cuEventCreate, (CUevent *, unsigned)) \
    X(CUresult, cuEventRecord, (CUevent, CUstream)) \
    X(CUresult, cuEventSynchronize, (CUevent)) \
    X(CUresult, cuEventElapsedTime, (float *, CUevent, CUevent))

#define CUBLAS_CALLS(X) \
    X(cublasStatus_t, cublasCreate_v2, (cublasHandle_t *)) \
    X(cublasStatus_t, cublasSgemm_v2, \
      (cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const float *, const float *, int, \
       const float *, int, const float *, float *, int))

// The calls of one pass. Each takes its two operands, the convolution, and then its result.
#define CUDNN_PASS_CALLS(X, pass, brief, first, second, result) \
    X(cudnnStatus_t, cudnnGetConvolution##pass##Algorithm_v7, \
      (cudnnHandle_t, first, second, cudnnConvolutionDescriptor_t, result, int, int *, \
       cudnnConvolution##brief##AlgoPerf_t *)) \
    X(cudnnStatus_t, cudnnFindConvolution##pass##Algorithm, \
      (cudnnHandle_t, first, second, cudnnConvolutionDescriptor_t, result, int, int *, \
       cudnnConvolution##brief##AlgoPerf_t *)) \
    X(cudnnStatus_t, cudnnGetConvolution##pass##WorkspaceSize, \
      (cudnnHandle_t, first, second, cudnnConvolutionDescriptor_t, result, cudnnConvolution##brief##Algo_t, size_t *)) \
    X(cudnnStatus_t, cudnnConvolution##pass, \
      (cudnnHandle_t, const void *, first, const void *, second, const void *, cudnnConvolutionDescriptor_t, \
       cudnnConvolution##brief##Algo_t, void *, size_t, const void *, result, void *))

#define CUDNN_CALLS(X) \
    X(cudnnStatus_t, cudnnCreate, (cudnnHandle_t *)) \
    X(cudnnStatus_t, cudnnCreateTensorDescriptor, (cudnnTensorDescriptor_t *)) \
    X(cudnnStatus_t, cudnnSetTensor4dDescriptor, \
      (cudnnTensorDescriptor_t, cudnnTensorFormat_t, cudnnDataType_t, int, int, int, int)) \
    X(cudnnStatus_t, cudnnCreateFilterDescriptor, (cudnnFilterDescriptor_t *)) \
    X(cudnnStatus_t, cudnnSetFilter4dDescriptor, \
      (cudnnFilterDescriptor_t, cudnnDataType_t, cudnnTensorFormat_t, int, int, int, int)) \
    X(cudnnStatus_t, cudnnCreateConvolutionDescriptor, (cudnnConvolutionDescriptor_t *)) \
    X(cudnnStatus_t, cudnnSetConvolution2dDescriptor, \
      (cudnnConvolutionDescriptor_t, int, int, int, int, int, int, cudnnConvolutionMode_t, cudnnDataType_t)) \
    X(cudnnStatus_t, cudnnSetConvolutionMathType, (cudnnConvolutionDescriptor_t, cudnnMathType_t)) \
    X(cudnnStatus_t, cudnnCreateActivationDescriptor, (cudnnActivationDescriptor_t *)) \
    X(cudnnStatus_t, cudnnSetActivationDescriptor, \
      (cudnnActivationDescriptor_t, cudnnActivationMode_t, cudnnNanPropagation_t, double)) \
    X(cudnnStatus_t, cudnnActivationForward, \
      (cudnnHandle_t, cudnnActivationDescriptor_t, const void *, cudnnTensorDescriptor_t, const void *, const void *, \
       cudnnTensorDescriptor_t, void *)) \
    X(cudnnStatus_t, cudnnActivationBackward, \
      (cudnnHandle_t, cudnnActivationDescriptor_t, const void *, cudnnTensorDescriptor_t, const void *, \
       cudnnTensorDescriptor_t, const void *, cudnnTensorDescriptor_t, const void *, const void *, \
       cudnnTensorDescriptor_t, void *)) \
    X(cudnnStatus_t, cudnnAddTensor, \
      (cudnnHandle_t, const void *, cudnnTensorDescriptor_t, const void *, const void *, cudnnTensorDescriptor_t, \
       void *)) \
    CUDNN_PASS_CALLS(X, Forward, Fwd, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t, cudnnTensorDescriptor_t) \
    CUDNN_PASS_CALLS(X, BackwardData, BwdData, cudnnFilterDescriptor_t, cudnnTensorDescriptor_t, \
                     cudnnTensorDescriptor_t) \
    CUDNN_PASS_CALLS(X, BackwardFilter, BwdFilter, cudnnTensorDescriptor_t, cudnnTensorDescriptor_t, \
                     cudnnFilterDescriptor_t)

#define CUDNN_9_CALLS(X) \
    X(void, cudnnGetLastErrorString, (char *, size_t))
// clang-format on

#endif
