#include "diagnose/diagnose.h"
#include "ops/bench_options.h"
#include "probe/bench_run.h"
#include "workflow/describe.h"
#include "workflow/trying.h"

typedef struct {
    const Target *target;
    Verification verification;
} Contender;

static Contender *new_contender(Context *ctx, Verification verification) {
    Contender *contender = NEW(ctx, Contender);
    contender->verification = verification;
    return contender;
}

// Empty after a failure. Every version is looked up before the first is run.
static List find_contenders(Operation *op, Machine *machine, Verification usual) {
    Context *ctx = op->ctx;
    if (!option(op, "compare")) {
        Contender *only = new_contender(ctx, usual);
        only->target = tried_target(op, machine, &only->verification);
        return list_of(ctx, only->target ? only : NULL);
    }
    List versions = str_split(ctx, option(op, "compare"), ", ");
    List contenders = {0};
    if (option(op, "argument") || option(op, "toolkit") || option(op, "with")) {
        fail(ctx, "usage", "leave out TARGET, --toolkit and --with", "--compare itself says which cuDNNs are meant");
    } else if (versions.count < 2) {
        fail(ctx, "usage", "for example: --compare 8.9,9.5", "--compare needs two or more stored versions");
    }
    EACH (const char, version, ctx->error.code ? (List){0} : versions) {
        Contender *contender = new_contender(ctx, usual);
        contender->target = stored_target(op, version, &contender->verification);
        if (!contender->target) {
            return (List){0};
        }
        list_add(ctx, &contenders, contender);
    }
    return contenders;
}

// The files and load layers come first, so that a broken set is not blamed on the GPU.
static Conclusion prepare(Operation *op, Machine *machine, const Contender *contender, json_t *record) {
    Context *ctx = op->ctx;
    Operation checking = *op;
    Verification verification = contender->verification;
    checking.result = json_keep(ctx, json_object());
    // Hashing a gigabyte would take longer than the timing.
    verification.stored_release = NULL;
    cudnnctl_status status = verify_target(&checking, machine, contender->target, &verification);
    put(record, "cudnn", json_incref(json_object_get(checking.result, "cudnn")));
    json_array_extend(put_array(op->result, "findings"), json_object_get(checking.result, "findings"));
    Grade grade = status == CUDNNCTL_PROBLEM ? GRADE_FAILED : GRADE_SKIPPED;
    EACH (const json_t, layer, get_items(ctx, checking.result, "layers")) {
        if (str_equal(get_text(layer, "status"), grade_name(grade))) {
            return (Conclusion){grade, get_text(layer, "message")};
        }
    }
    return (Conclusion){GRADE_PASSED, NULL};
}

static void run_contender(Operation *op, Machine *machine, const Contender *contender, const json_t *request) {
    Context *ctx = op->ctx;
    json_t *record = json_pack("{so sn sn sn sn sn s[] s[]}", "target", describe_target(ctx, contender->target),
                               "status", "message", "cudnn", "gpu", "handle_ms", "passes", "autotuning");
    json_array_append_new(put_array(op->result, "runs"), record);
    Conclusion conclusion = prepare(op, machine, contender, record);
    if (conclusion.grade == GRADE_PASSED) {
        const Survey *survey = survey_take(machine, contender->target, false);
        const Subject *subject = list_at(find_subjects(survey, contender->verification.major), 0);
        Findings findings = findings_for(survey);
        conclusion = run_bench(subject, contender->verification.gpu, request, record, &findings);
        findings_sort(&findings);
        json_array_extend(put_array(op->result, "findings"), json_keep(ctx, describe_findings(findings.items)));
    }
    put_text(record, "status", grade_name(conclusion.grade));
    put_text(record, "message", conclusion.message);
    raise_status(op, status_of_grade(conclusion.grade));
}

// Each run reports what is wrong with the computer, and an error supersedes the warning that it was at first.
static void drop_repeated_findings(json_t *findings) {
    for (size_t i = json_array_size(findings); i-- > 0;) {
        for (size_t later = i + 1; later < json_array_size(findings); later++) {
            if (str_equal(get_text(json_array_get(findings, i), "message"),
                          get_text(json_array_get(findings, later), "message"))) {
                json_array_remove(findings, i);
                break;
            }
        }
    }
}

static bool bench(Operation *op) {
    Machine *machine = operation_machine(op);
    Verification usual = {.last_layer = LAYER_LOAD};
    json_t *request = bench_request(op);
    List contenders = request && gpu_option(op, &usual) ? find_contenders(op, machine, usual) : (List){0};
    if (!contenders.count) {
        return false;
    }
    put(op->result, "problem", json_incref(json_object_get(request, "problem")));
    put_number(op->result, "repeat", get_number(request, "repeat"));
    put_array(op->result, "runs");
    EACH (const Contender, contender, contenders) {
        run_contender(op, machine, contender, request);
        if (str_equal(op->ctx->error.code, "no-such-gpu")) {
            return false;
        }
    }
    drop_repeated_findings(put_array(op->result, "findings"));
    return true;
}

cudnnctl_result *cudnnctl_bench(const cudnnctl_request *request) {
    return operation_run(request, "bench", bench);
}
