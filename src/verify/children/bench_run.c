#include "verify/children/bench_run.h"

#include "verify/gpu/problem.h"

enum { BENCH_TIME_LIMIT = 900 };

static double median_of(const json_t *algorithm) {
    return json_number_value(json_object_get(algorithm, "median_ms"));
}

static const json_t *fastest_of(Context *ctx, const json_t *pass) {
    const json_t *fastest = NULL;
    EACH (const json_t, algorithm, get_items(ctx, pass, "algorithms")) {
        if (str_equal(get_text(algorithm, "status"), "timed") &&
            (!fastest || median_of(algorithm) < median_of(fastest))) {
            fastest = algorithm;
        }
    }
    return fastest;
}

static json_t *describe_pin(const Subject *subject, const json_t *pass, const json_t *algorithm) {
    Context *ctx = subject->survey->machine->ctx;
    List rows = pass_algorithms(ctx, (Pass)name_index(pass_names, PASS_COUNT, get_text(pass, "pass")));
    json_t *pin = json_object();
    put_text(pin, "constant", cell(list_at(rows, get_number(algorithm, "number")), "constant"));
    put_number(pin, "workspace", get_number(algorithm, "workspace"));
    return pin;
}

static json_t *describe_autotuning(const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    json_t *settings = json_array();
    EACH (const Framework, framework, survey->frameworks) {
        const Row *row = framework->name ? table_find(ctx, "checked_frameworks.tsv", "name", framework->name) : NULL;
        if (row && framework->build == BUILD_GPU) {
            json_array_append_new(
                settings, json_pack("{ss ss}", "framework", framework->label, "setting", cell(row, "autotuning")));
        }
    }
    return settings;
}

static Conclusion conclude_pass(const Subject *subject, const GpuRun *run, json_t *pass, Findings *findings) {
    Context *ctx = findings->ctx;
    const json_t *fastest = fastest_of(ctx, pass);
    put_text(pass, "fastest", get_text(fastest, "name"));
    put(pass, "pin", fastest ? describe_pin(subject, pass, fastest) : json_null());
    put(pass, "steady_ms", json_null());
    put(pass, "heuristic_slowdown", json_null());
    Conclusion conclusion = {fastest ? GRADE_PASSED : GRADE_SKIPPED, NULL};
    EACH (const json_t, algorithm, get_items(ctx, pass, "algorithms")) {
        const char *name = get_text(algorithm, "name");
        const char *what = str_format(ctx, _("the %s pass with %s"), get_text(pass, "pass"), name);
        if (str_equal(get_text(algorithm, "status"), "wrong")) {
            conclusion = (Conclusion){GRADE_FAILED, report(findings, FINDING_GPU_WRONG_RESULT, "gpu", run->label,
                                                           "what", what, "wrong", wrong_text(ctx, algorithm), NULL)
                                                        ->message};
        } else if (conclusion.grade == GRADE_SKIPPED) {
            conclusion.message = str_format(ctx, _("%s cannot run: %s"), what, get_text(algorithm, "reason"));
        }
        if (median_of(algorithm) > 0 && str_equal(name, get_text(pass, "first_call_algorithm"))) {
            put(pass, "steady_ms", json_real(median_of(algorithm)));
        }
        if (median_of(algorithm) > 0 && median_of(fastest) > 0 && str_equal(name, get_text(pass, "heuristic"))) {
            put(pass, "heuristic_slowdown", json_real(median_of(algorithm) / median_of(fastest)));
        }
    }
    return conclusion;
}

// Returns the passes, as the child described them.
static List put_figures(Context *ctx, const GpuRun *run, json_t *record) {
    List passes = {0};
    json_t *pass = NULL;
    if (run->gpu) {
        put(record, "gpu", json_incref(run->gpu));
    }
    json_object_update(record, run_said(ctx, run, "handle"));
    EACH (const Statement, statement, run->child.statements) {
        if (str_equal(statement->key, "pass")) {
            pass = json_parse(ctx, statement->value);
            list_add(ctx, &passes, pass);
            put_array(pass, "algorithms");
            json_array_append(put_array(record, "passes"), pass);
        } else if (str_equal(statement->key, "algorithm")) {
            json_array_append(put_array(pass, "algorithms"), json_parse(ctx, statement->value));
        }
    }
    return passes;
}

BenchRun run_bench(const Subject *subject, int index, const json_t *request, json_t *record, Findings *findings) {
    Context *ctx = findings->ctx;
    const char *work = str_format(ctx, "bench=%s", str_join(ctx, str_split(ctx, json_print(ctx, request), " \n"), ""));
    GpuRun run = run_on_gpu(subject, index, list_of(ctx, work), BENCH_TIME_LIMIT, findings);
    Conclusion conclusion = run.conclusion;
    List passes = put_figures(ctx, &run, record);
    put(record, "autotuning", describe_autotuning(subject->survey));
    if (conclusion.grade == GRADE_PASSED && child_last_said(ctx, &run.child, "no-tf32")) {
        conclusion = (Conclusion){
            GRADE_SKIPPED, str_format(ctx,
                                      _("TF32 needs cuDNN 8 and compute capability 8.0, and this is cuDNN %d on %s; "
                                        "use --dtype fp32 or fp16"),
                                      subject->set->major, get_text(run.gpu, "capability"))};
        return (BenchRun){conclusion, run.count};
    }
    EACH (json_t, pass, passes) {
        Conclusion of_pass = conclude_pass(subject, &run, pass, findings);
        if (of_pass.grade > conclusion.grade) {
            conclusion = of_pass;
        }
    }
    return (BenchRun){conclusion, run.count};
}
