// A stand-in for cuBLAS, against the real header.
#include "gpu.h"

#include <cublas_v2.h>

struct cublasContext {
    const Hardware *gpu;
};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    static struct cublasContext context;
    context.gpu = hardware();
    *handle = &context;
    if (!context.gpu || !context.gpu->has_context) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    return (cublasStatus_t)status_of(context.gpu->fault("cublasCreate"));
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n,
                           int k, const float *alpha, const float *A, int lda, const float *B, int ldb,
                           const float *beta, float *C, int ldc) {
    if (transa != CUBLAS_OP_N || transb != CUBLAS_OP_N || lda < m || ldb < k || ldc < m) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    const char *fault = handle->gpu->fault("cublasSgemm");
    const float *left = handle->gpu->memory(A, sizeof(float) * lda * k);
    const float *right = handle->gpu->memory(B, sizeof(float) * ldb * n);
    float *product = handle->gpu->memory(C, sizeof(float) * ldc * n);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            float sum = 0;
            for (int l = strcmp(fault, "wrong") == 0; l < k; l++) {
                sum += left[i + l * lda] * right[l + j * ldb];
            }
            product[i + j * ldc] = *alpha * sum + (*beta ? *beta * product[i + j * ldc] : 0);
        }
    }
    return (cublasStatus_t)status_of(fault);
}
