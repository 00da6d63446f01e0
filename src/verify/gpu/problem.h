// A convolution's shape, number format and layout. The parent and the child both use it.
#ifndef VERIFY_GPU_PROBLEM_H
#define VERIFY_GPU_PROBLEM_H

#include "core/base/json.h"
#include "core/catalog/table.h"

typedef enum { PRECISION_FP32, PRECISION_TF32, PRECISION_FP16, PRECISION_COUNT } Precision;
typedef enum { LAYOUT_NCHW, LAYOUT_NHWC, LAYOUT_COUNT } TensorLayout;
typedef enum { PASS_FORWARD, PASS_BACKWARD_DATA, PASS_BACKWARD_FILTER, PASS_COUNT } Pass;
// A backward pass has gradients in the place of the output and of the tensor that it computes.
typedef enum { TENSOR_INPUT, TENSOR_FILTER, TENSOR_OUTPUT, TENSOR_COUNT } TensorRole;

typedef struct {
    int n, c, h, w, k, r, s;
    int pad_h, pad_w, stride_h, stride_w;
    Precision precision;
    TensorLayout layout;
} Problem;

// A filter's are K, C, R and S.
typedef struct {
    int n, c, h, w;
    TensorLayout layout;
} Extent;

typedef struct {
    TensorRole first, second, result;
} PassRoles;

// In the place of an algorithm's number.
enum { EVERY_ALGORITHM = -1 };

// What bench is to time.
typedef struct {
    Problem problem;
    int repeat;
    struct {
        bool wanted;
        int algorithm; // its number, or EVERY_ALGORITHM
    } passes[PASS_COUNT];
} BenchRequest;

// What came of trying one algorithm.
typedef enum { TRIAL_TIMED, TRIAL_WRONG, TRIAL_UNSUPPORTED, TRIAL_NO_MEMORY, TRIAL_OUTCOME_COUNT } TrialOutcome;

extern const char *const trial_outcome_names[TRIAL_OUTCOME_COUNT];
extern const char *const precision_names[PRECISION_COUNT];
extern const char *const layout_names[LAYOUT_COUNT];
extern const char *const pass_names[PASS_COUNT];
extern const PassRoles pass_roles[PASS_COUNT];

// `count` when `name` is not among them.
int name_index(const char *const *names, int count, const char *name);

Extent problem_extent(const Problem *problem, TensorRole role);
size_t extent_count(Extent extent);
// Floating-point operations of any one pass: 2 N C K R S Hout Wout.
double problem_operations(const Problem *problem);
json_t *problem_to_json(const Problem *problem);
Problem problem_from_json(const json_t *object);

// For the way from the parent to the child.
json_t *bench_request_to_json(const BenchRequest *request);
BenchRequest bench_request_from_json(const json_t *object);

// The rows of data/algorithms.tsv for one pass. A row's index is the algorithm's number.
RowList pass_algorithms(Context *ctx, Pass pass);
const char *algorithm_name(Context *ctx, Pass pass, int algorithm);

#endif
