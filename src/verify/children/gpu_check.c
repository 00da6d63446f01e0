#include "verify/children/gpu_check.h"

#include "core/catalog/libraries.h"

// The driver may first have to compile kernels for a GPU that is newer than the build.
enum { CHECK_TIME_LIMIT = 180 };

// The target's own, else the one beside the cuBLASLt that cuDNN gets, else the name that goes with cuDNN's build.
static const char *cublas_of(const Subject *subject) {
    Machine *machine = subject->survey->machine;
    Context *ctx = machine->ctx;
    const char *folder = NULL;
    Version cuda = {0};
    EACH (const Load, load, subject->prediction->process->loads) {
        const char *component = cuda_component(load_name(load));
        if (str_equal(component, "cublas") && load->outcome == LOAD_DONE) {
            return load->path;
        }
        if (str_match(component, "cublas*") && !folder) {
            folder = load->path ? path_parent(ctx, load->path) : NULL;
            cuda = cuda_of_library(ctx, load_name(load));
        }
    }
    const Copy *copy = copy_in(machine, path_parent(ctx, subject->set->front->path), subject->set->major);
    cuda = cuda.count || !copy ? cuda : copy->cuda;
    const char *name =
        cuda.count ? cuda_library_name(ctx, "cublas", cuda, subject->survey->target->platform.system) : NULL;
    const char *beside = name ? path_join(ctx, folder, name) : NULL;
    return machine_is_file(machine, beside) ? beside : name;
}

static bool starts_training(const Statement *statement) {
    return str_equal(statement->key, "step") && str_starts(statement->value, "train=");
}

static double error_of(const json_t *check) {
    return json_number_value(json_object_get(check, "error"));
}

// Training repeats its checks at every step; the worst of each is kept.
static void keep_check(Context *ctx, json_t *gpu, const char *layer, const char *text) {
    json_t *check = json_parse(ctx, text);
    put_text(check, "layer", layer);
    EACH (json_t, earlier, get_items(ctx, gpu, "checks")) {
        if (str_equal(get_text(earlier, "name"), get_text(check, "name"))) {
            if (error_of(check) > error_of(earlier) || json_is_null(json_object_get(check, "error"))) {
                json_object_update(earlier, check);
            }
            return;
        }
    }
    json_array_append(put_array(gpu, "checks"), check);
}

static double worst_training_error(Context *ctx, const GpuRun *run) {
    bool training = false;
    double worst = 0;
    EACH (const Statement, statement, run->child.statements) {
        training |= starts_training(statement);
        if (!training || !str_equal(statement->key, "right")) {
            continue;
        }
        double error = error_of(json_parse(ctx, statement->value));
        if (error > worst) {
            worst = error;
        }
    }
    return worst;
}

// Returns whether training began.
static bool put_checks(Context *ctx, const GpuRun *run) {
    bool training = false;
    put_array(run->gpu, "checks");
    EACH (const Statement, statement, run->child.statements) {
        training |= starts_training(statement);
        if (str_match(statement->key, "right|wrong")) {
            keep_check(ctx, run->gpu, training ? "train" : "compute", statement->value);
        }
    }
    json_t *losses = run_said(ctx, run, "losses");
    losses = losses ? losses : run_said(ctx, run, "not-learning");
    put(run->gpu, "losses", losses ? json_incref(losses) : json_array());
    return training;
}

static Conclusion conclude_compute(Context *ctx, const GpuRun *run, const char *cublas) {
    const char *problem = child_last_said(ctx, &run->child, "no-cublas");
    if (cublas && !problem) {
        return (Conclusion){
            GRADE_PASSED,
            str_format(ctx, _("on %s, FP32 and FP16 convolutions and a cuBLAS product match the CPU's"), run->label)};
    }
    const char *reason = cublas ? str_format(ctx, _("%s cannot be loaded (%s)"), path_name(cublas), problem)
                                : _("it is not known which CUDA this cuDNN is built for");
    return (Conclusion){
        GRADE_SKIPPED,
        str_format(ctx, _("on %s, FP32 and FP16 convolutions match the CPU's, but cuBLAS is not checked: %s"),
                   run->label, reason)};
}

static Conclusion conclude_train(Context *ctx, const GpuRun *run) {
    const json_t *losses = run_said(ctx, run, "losses");
    size_t steps = json_array_size(losses) - 1;
    return (Conclusion){
        GRADE_PASSED,
        str_format(ctx,
                   _("on %s, the gradients of %zu steps are within %.1g of the CPU's, and the loss falls "
                     "from %.3g to %.3g"),
                   run->label, steps, worst_training_error(ctx, run), json_number_value(json_array_get(losses, 0)),
                   json_number_value(json_array_get(losses, steps)))};
}

GpuCheck check_gpu(const Subject *subject, int index, bool train, Findings *findings) {
    Context *ctx = findings->ctx;
    const char *cublas = cublas_of(subject);
    List work = list_of(ctx, "convolve=");
    list_add(ctx, &work, cublas ? str_format(ctx, "multiply=%s", cublas) : NULL);
    list_add(ctx, &work, train ? "train=" : NULL);
    GpuRun run = run_on_gpu(subject, index, work, CHECK_TIME_LIMIT, findings);
    GpuCheck check = {.index = index, .front = subject->set->front->path, .count = run.count, .gpu = run.gpu};
    bool training = run.gpu && put_checks(ctx, &run);
    bool finished = child_last_said(ctx, &run.child, "done") != NULL;
    // What is wrong with a child that finished is the files that it loaded, and that belongs to the first layer.
    if (run.conclusion.grade != GRADE_PASSED && (!training || finished)) {
        check.compute = run.conclusion;
        check.train = (Conclusion){GRADE_SKIPPED, run.conclusion.grade == GRADE_FAILED ? _("compute has to pass first")
                                                                                       : _("compute could not run")};
        return check;
    }
    check.compute = conclude_compute(ctx, &run, cublas);
    check.train = training && finished ? conclude_train(ctx, &run) : run.conclusion;
    return check;
}
