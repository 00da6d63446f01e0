#include "commands/bench_options.h"
#include "commands/check_options.h"
#include "diagnosis/report.h"
#include "diagnosis/rules/diagnose.h"
#include "verify/children/bench_run.h"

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
        fail(ctx, ERR_USAGE, _("leave out TARGET, --toolkit and --with"),
             _("--compare itself says which cuDNNs are meant"));
    } else if (versions.count < 2) {
        fail(ctx, ERR_USAGE, _("for example: --compare 8.9,9.5"), _("--compare needs two or more stored versions"));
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

// Each run reports what is wrong with the computer, and an error supersedes the warning that it was at first.
static void add_findings(Findings *all, Findings more) {
    EACH (const Finding, finding, more.items) {
        const Finding *earlier = findings_equal_to(all, finding);
        List kept = {0};
        EACH (const Finding, other, all->items) {
            if (other != earlier) {
                list_add(all->ctx, &kept, other);
            }
        }
        list_add(all->ctx, &kept, finding);
        all->items = kept;
    }
}

// The files and load layers come first, so that a broken set is not blamed on the GPU.
static Conclusion prepare(Machine *machine, const Contender *contender, json_t *record, Findings *all) {
    Verification verification = contender->verification;
    // Hashing a gigabyte would take longer than the timing.
    verification.stored_release = NULL;
    Checks checks = verify_target(machine, contender->target, verification);
    put(record, "cudnn", describe_verified_cudnn(&checks));
    add_findings(all, checks.findings);

    if (checks_grade(&checks) == GRADE_PASSED) {
        return (Conclusion){GRADE_PASSED, NULL};
    }
    return layer_conclusion(&checks, checks.grades[LAYER_FILES] == checks_grade(&checks) ? LAYER_FILES : LAYER_LOAD);
}

static bool run_contender(Operation *op, Machine *machine, const Contender *contender, const json_t *request,
                          Findings *all) {
    Context *ctx = op->ctx;
    json_t *record = json_pack("{so sn sn sn sn sn s[] s[]}", "target", describe_target(ctx, contender->target),
                               "status", "message", "cudnn", "gpu", "handle_ms", "passes", "autotuning");
    json_array_append_new(put_array(op->result, "runs"), record);

    BenchRun run = {.conclusion = prepare(machine, contender, record, all)};
    if (run.conclusion.grade == GRADE_PASSED) {
        const Survey *survey = survey_take(machine, contender->target, false);
        const Subject *subject = list_at(find_subjects(survey, contender->verification.major), 0);
        Findings findings = findings_for(survey);
        run = run_bench(subject, contender->verification.gpu, request, record, &findings);
        findings_sort(&findings);
        add_findings(all, findings);
    }

    put_text(record, "status", grade_name(run.conclusion.grade));
    put_text(record, "message", run.conclusion.message);
    raise_status(op, status_of_grade(run.conclusion.grade));
    return check_gpu_exists(ctx, contender->verification.gpu, run.gpu_count);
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

    Findings findings = {.ctx = op->ctx};
    bool has_gpu = true;
    for (size_t i = 0; has_gpu && i < contenders.count; i++) {
        has_gpu = run_contender(op, machine, list_at(contenders, i), request, &findings);
    }
    put(op->result, "findings", describe_findings(findings.items));
    return has_gpu;
}

cudnnctl_result *cudnnctl_bench(const cudnnctl_request *request) {
    return operation_run(request, "bench", bench);
}
