#include "verify/gpu/convolution.h"
#include "verify/gpu/reference.h"
#include "verify/gpu/work.h"

// No two sizes are equal, so that swapping any shows.
enum { ROWS = 24, COLUMNS = 40, DEPTH = 32 };

static void check_forward(Device *device, Precision precision, const char *name) {
    // Channels come in eights, which is what makes cuDNN use tensor cores.
    Problem problem = {.n = 2, .c = 8, .h = 12, .w = 10, .k = 16, .r = 3, .s = 3, .precision = precision};
    problem.pad_h = problem.pad_w = problem.stride_h = problem.stride_w = 1;

    Tensor *input = tensor_randomise(tensor_new(device, &problem, TENSOR_INPUT), 1, 1);
    Tensor *filter = tensor_randomise(tensor_new(device, &problem, TENSOR_FILTER), 2, 1);
    Tensor *output = tensor_new(device, &problem, TENSOR_OUTPUT);

    Convolution convolution = convolution_new(device, &problem, PASS_FORWARD, input, filter, output);
    convolution_check(&convolution, name);
}

void gpu_convolve(Device *device) {
    device_create_handle(device);
    check_forward(device, PRECISION_FP32, N_("the FP32 convolution"));
    check_forward(device, PRECISION_FP16, N_("the FP16 convolution"));
}

static Tensor *new_matrix(Device *device, int rows, int columns) {
    return tensor_new(device, &(Problem){.n = 1, .c = 1, .h = columns, .w = rows}, TENSOR_INPUT);
}

// cuBLAS stores a matrix column by column.
static double product_error(const float *left, const float *right, const float *product) {
    Deviation deviation = {0};
    for (int column = 0; column < COLUMNS; column++) {
        for (int row = 0; row < ROWS; row++) {
            double sum = 0;
            for (int i = 0; i < DEPTH; i++) {
                sum += (double)left[i * ROWS + row] * right[column * DEPTH + i];
            }
            deviation_add(&deviation, sum, product[column * ROWS + row]);
        }
    }
    return deviation_error(deviation);
}

void gpu_multiply(Device *device, const char *cublas) {
    static const float one = 1;
    static const float zero = 0;

    const char *problem;
    device->cublas = os_library_open(device->ctx, cublas, &problem);
    if (!device->cublas) {
        child_say(device->ctx, "no-cublas", problem);
        return;
    }

    Tensor *left = tensor_randomise(new_matrix(device, ROWS, DEPTH), 3, 1);
    Tensor *right = tensor_randomise(new_matrix(device, DEPTH, COLUMNS), 4, 1);
    Tensor *product = new_matrix(device, ROWS, COLUMNS);

    cublasHandle_t handle = NULL;
    tensor_spoil(product);
    ANNOUNCED(device, cublas, cublasCreate_v2, &handle);
    ANNOUNCED(device, cublas, cublasSgemm_v2, handle, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLUMNS, DEPTH, &one,
              left->memory, ROWS, right->memory, DEPTH, &zero, product->memory, ROWS);

    tensor_download(product);
    device_judge(device, N_("the cuBLAS matrix product"), product_error(left->values, right->values, product->values),
                 error_tolerance(PRECISION_FP32, NULL));
}
