// bench's work in the child.
// It says "pass" once for each pass, and then "algorithm" for each algorithm, so that a crash keeps what came before.
#include "verify/gpu/statuses.h"
#include "verify/gpu/timing.h"
#include "verify/gpu/work.h"

#include <string.h>

enum { FIRST_TF32_CAPABILITY = 8 };

typedef struct {
    Device *device;
    Stopwatch watch;
    Convolution convolution;
    Ranking heuristic, autotuned;
    float *checked; // the result that was compared with the CPU's
} Bench;

// The algorithm's first record that worked. With EVERY_ALGORITHM, the first of any.
static const AlgorithmRecord *record_of(const Ranking *ranking, int algorithm) {
    for (int i = 0; i < ranking->count; i++) {
        const AlgorithmRecord *record = &ranking->records[i];
        if (!record->status && (algorithm == EVERY_ALGORITHM || record->algo == algorithm)) {
            return record;
        }
    }
    return NULL;
}

// NULL when no algorithm worked.
static const char *best_algorithm_name(const Bench *bench, const Ranking *ranking) {
    const AlgorithmRecord *best = record_of(ranking, EVERY_ALGORITHM);
    if (!best) {
        return NULL;
    }
    return algorithm_name(bench->device->ctx, bench->convolution.pass, best->algo);
}

// Two runs that differ disprove determinism. Two that agree prove nothing, so then it is what cuDNN claims, or null.
static json_t *json_determinism(const Bench *bench) {
    const Tensor *result = convolution_result(&bench->convolution);
    if (memcmp(bench->checked, result->values, result->count * sizeof(float)) != 0) {
        return json_false();
    }

    const AlgorithmRecord *record = record_of(&bench->heuristic, bench->convolution.algorithm);
    if (!record) {
        record = record_of(&bench->autotuned, bench->convolution.algorithm);
    }
    if (!record) {
        return json_null();
    }
    return json_boolean(record->determinism == CUDNN_DETERMINISTIC);
}

static void put_timing(Bench *bench, json_t *row) {
    Tensor *result = convolution_result(&bench->convolution);
    memcpy(bench->checked, result->values, result->count * sizeof(float));
    Timing timing = time_convolution(&bench->watch, &bench->convolution);
    tensor_download(result);

    put_text(row, "status", trial_outcome_names[TRIAL_TIMED]);
    put(row, "median_ms", json_real(timing.median));
    put(row, "spread_ms", json_real(timing.upper_quartile - timing.lower_quartile));
    put(row, "min_ms", json_real(timing.least));
    put(row, "max_ms", json_real(timing.most));
    if (timing.median > 0) {
        put(row, "tflops", json_real(problem_operations(bench->convolution.problem) / timing.median / 1e9));
    }
    put(row, "deterministic", json_determinism(bench));
}

static json_t *measure(Bench *bench, int algorithm) {
    Device *device = bench->device;
    Convolution *convolution = &bench->convolution;
    json_t *row = json_pack("{ss si sn sn sn sn sn sn sn sn sn sn sn}", "name",
                            algorithm_name(device->ctx, convolution->pass, algorithm), "number", algorithm, "status",
                            "reason", "median_ms", "spread_ms", "min_ms", "max_ms", "tflops", "workspace",
                            "deterministic", "error", "tolerance");

    child_say(device->ctx, "trying", get_text(row, "name"));
    Attempt attempt = convolution_try(convolution, algorithm);
    bool too_large = attempt.status && !str_starts(attempt.function, "cudnn");
    if (!attempt.status || too_large) {
        put_number(row, "workspace", convolution->workspace_size);
    }
    if (attempt.status) {
        put_text(row, "status", trial_outcome_names[too_large ? TRIAL_NO_MEMORY : TRIAL_UNSUPPORTED]);
        put_text(row, "reason", status_text(device->ctx, attempt.function, device->major, attempt.status));
        return row;
    }

    double error = convolution_error(convolution);
    put(row, "error", json_error(error));
    put(row, "tolerance", json_real(convolution_tolerance(convolution)));
    if (error > convolution_tolerance(convolution)) {
        put_text(row, "status", trial_outcome_names[TRIAL_WRONG]);
    } else {
        put_timing(bench, row);
    }
    return row;
}

// What a program pays once: asking the heuristic and the first run, and then cuDNN's own search.
static json_t *measure_start(Bench *bench, int only) {
    Convolution *convolution = &bench->convolution;
    Context *ctx = bench->device->ctx;
    json_t *start = json_pack("{ss sn sn sn sn sn}", "pass", pass_names[convolution->pass], "heuristic",
                              "first_call_algorithm", "first_call_ms", "autotuned", "autotune_ms");

    child_say(ctx, "trying", "");
    stopwatch_start(&bench->watch);
    bench->heuristic = convolution_heuristic(convolution);
    put_text(start, "heuristic", best_algorithm_name(bench, &bench->heuristic));
    if (only == EVERY_ALGORITHM) {
        convolution_try_best(convolution, &bench->heuristic);
    } else if (convolution_try(convolution, only).status) {
        return start;
    }
    put(start, "first_call_ms", json_real(stopwatch_stop(&bench->watch)));
    put_text(start, "first_call_algorithm", algorithm_name(ctx, convolution->pass, convolution->algorithm));

    if (only == EVERY_ALGORITHM) {
        stopwatch_start(&bench->watch);
        bench->autotuned = convolution_autotune(convolution);
        put(start, "autotune_ms", json_real(stopwatch_stop(&bench->watch)));
        put_text(start, "autotuned", best_algorithm_name(bench, &bench->autotuned));
    }
    return start;
}

static void bench_pass(Bench *bench, int only) {
    Device *device = bench->device;
    Convolution *convolution = &bench->convolution;
    Context *scratch = ctx_child(device->ctx);
    PassRoles roles = pass_roles[convolution->pass];
    tensor_randomise(convolution->tensors[roles.first], 1, 1);
    tensor_randomise(convolution->tensors[roles.second], 2, 1);
    bench->checked = ctx_alloc(scratch, convolution_result(convolution)->count * sizeof(float));

    device_say(device, "pass", measure_start(bench, only));
    for (int algorithm = 0; algorithm < (int)pass_algorithms(device->ctx, convolution->pass).count; algorithm++) {
        if (only == EVERY_ALGORITHM || only == algorithm) {
            device_say(device, "algorithm", measure(bench, algorithm));
        }
    }

    convolution_free_workspace(convolution);
    ctx_release(scratch);
}

void gpu_bench(Device *device, const BenchRequest *request) {
    const Problem *problem = &request->problem;
    bool has_tf32 = device->major >= 8 && device->capability >= FIRST_TF32_CAPABILITY;
    if (problem->precision == PRECISION_TF32 && !has_tf32) {
        child_say(device->ctx, "no-tf32", "");
        return;
    }

    Stopwatch watch = stopwatch_new(device, request->repeat);
    stopwatch_start(&watch);
    device_create_handle(device);
    device_say(device, "handle", json_pack("{sf}", "handle_ms", stopwatch_stop(&watch)));

    Tensor *input = tensor_new(device, problem, TENSOR_INPUT);
    Tensor *filter = tensor_new(device, problem, TENSOR_FILTER);
    Tensor *output = tensor_new(device, problem, TENSOR_OUTPUT);
    for (Pass pass = PASS_FORWARD; pass < PASS_COUNT; pass++) {
        if (!request->passes[pass].wanted) {
            continue;
        }
        Bench bench = {.device = device,
                       .watch = watch,
                       .convolution = convolution_new(device, problem, pass, input, filter, output)};
        bench_pass(&bench, request->passes[pass].algorithm);
    }
}
