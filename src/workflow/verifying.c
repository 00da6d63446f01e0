#include "workflow/verifying.h"

#include "diagnose/diagnose.h"
#include "probe/load_check.h"
#include "workflow/describe.h"
#include "workflow/gpu_layers.h"

cudnnctl_status status_of_grade(Grade grade) {
    static const cudnnctl_status statuses[] = {CUDNNCTL_FINE, CUDNNCTL_NOT_CHECKED, CUDNNCTL_PROBLEM};
    return statuses[grade];
}

static void record(Checks *checks, Layer layer, Grade grade, const char *message) {
    record_layer(checks, layer, (Conclusion){grade, message});
}

static const Finding *first_error(const Findings *findings, Scope scope) {
    EACH (const Finding, finding, findings->items) {
        if (finding->scope == scope && finding->severity == SEVERITY_ERROR) {
            return finding;
        }
    }
    return NULL;
}

static void put_loaded(Checks *checks, const CudnnSet *set, const LoadCheck *check) {
    Context *ctx = checks->op->ctx;
    json_t *cudnn = json_object_get(checks->op->result, "cudnn");
    const LoadedFile *front = list_at(check->files, 0);
    if (!get_text(cudnn, "path")) {
        put_version(ctx, cudnn, "version", check->version.count ? check->version : set->release);
        put_text(cudnn, "path", front ? front->path : set->front->path);
        put(cudnn, "number", check->number ? json_integer((json_int_t)check->number) : json_null());
    }
    EACH (const LoadedFile, file, check->files) {
        json_t *record = append_object(put_array(checks->op->result, "loaded"));
        put_text(record, "name", file->name);
        put_text(record, "path", file->path);
        put_flag(record, "as_predicted", !file->predicted);
    }
}

static LoadCheck run_load_layer(Checks *checks, const Prediction *prediction, const CudnnSet *set, Findings *judged) {
    Context *ctx = checks->op->ctx;
    Findings observed = findings_for(checks->survey);
    LoadCheck check = check_load(checks->survey, prediction, set, &observed);
    const Finding *cause = first_error(judged, SCOPE_BELOW_CUDNN);
    if (check.skipped) {
        record(checks, LAYER_LOAD, GRADE_SKIPPED, check.skipped);
    } else if (check.passed) {
        record(checks, LAYER_LOAD, GRADE_PASSED,
               str_format(ctx, "cudnnGetVersion gives %llu (%s) and %zu version checks pass, %s",
                          (unsigned long long)check.number, version_text(ctx, check.version), check.checks,
                          check.method));
        // It loaded, so what is missing below it is needed only later.
        EACH (Finding, finding, judged->items) {
            finding->severity = finding->severity == SEVERITY_ERROR ? SEVERITY_WARNING : finding->severity;
        }
    } else {
        record(checks, LAYER_LOAD, GRADE_FAILED,
               (cause ? cause : (const Finding *)list_at(observed.items, 0))->message);
        list_add_all(ctx, &judged->items, observed.items);
    }
    return check;
}

// Returns whether it loads.
static bool check_set(Checks *checks, const Prediction *prediction, const CudnnSet *set) {
    Context *ctx = checks->op->ctx;
    const Verification *verification = checks->verification;
    Findings judged = judge_cudnn(checks->survey, prediction, set, verification->expected_front);
    const Release *stored = verification->stored_release;
    if (stored && !first_error(&judged, SCOPE_CUDNN_FILES) && !release_is_whole(ctx, stored, BY_BYTES)) {
        report(&judged, FINDING_STORE_DAMAGED, "path", stored->folder, NULL)->scope = SCOPE_CUDNN_FILES;
    }
    const Finding *fault = first_error(&judged, SCOPE_CUDNN_FILES);
    LoadCheck check = {0};
    if (fault || !set->front->path) {
        record(checks, LAYER_FILES, GRADE_FAILED, fault ? fault->message : "cuDNN was not found");
        record(checks, LAYER_LOAD, GRADE_SKIPPED, "the files have to be right first");
    } else {
        size_t count = 1;
        Version declared;
        EACH (const Load, part, set->parts) {
            count += part->path != NULL;
        }
        bool has_header = header_beside(checks->survey->machine, path_parent(ctx, set->front->path), &declared) &&
                          declared.part[0] == set->major;
        record(checks, LAYER_FILES, GRADE_PASSED,
               str_format(ctx,
                          count == 1 ? "cuDNN %s is whole: %zu library for %s%s"
                                     : "cuDNN %s is whole: %zu libraries for %s%s",
                          version_text(ctx, set->release), count, platform_label(checks->survey->target->platform),
                          has_header ? ", and the headers agree" : ", with no headers to compare"));
        if (verification->last_layer >= LAYER_LOAD) {
            check = run_load_layer(checks, prediction, set, &judged);
        }
    }
    if (set->front->path) {
        put_loaded(checks, set, &check);
    }
    list_add_all(ctx, &checks->findings.items, judged.items);
    return check.passed;
}

static void check_nothing(Checks *checks) {
    const char *label = target_label(checks->op->ctx, checks->survey->target);
    record(checks, LAYER_FILES, GRADE_FAILED,
           report(&checks->findings, FINDING_NOTHING_TO_VERIFY, "label", label, NULL)->message);
    record(checks, LAYER_LOAD, GRADE_SKIPPED, "there is no cuDNN to load");
    if (checks->verification->last_layer >= LAYER_COMPUTE) {
        check_on_gpus(checks, NULL, false);
    }
}

cudnnctl_status verify_target(Operation *op, Machine *machine, const Target *target, const Verification *verification) {
    Checks checks = {.op = op, .survey = survey_take(machine, target, false), .verification = verification};
    checks.findings = findings_for(checks.survey);
    json_t *layers = put_array(op->result, "layers");
    put(op->result, "cudnn", json_pack("{snsnsn}", "version", "path", "number"));
    put_array(op->result, "loaded");
    List subjects = find_subjects(checks.survey, verification->major);
    EACH (const Subject, subject, subjects) {
        bool loaded = check_set(&checks, subject->prediction, subject->set);
        if (verification->last_layer >= LAYER_COMPUTE) {
            check_on_gpus(&checks, subject, loaded);
        }
    }
    if (!subjects.count) {
        check_nothing(&checks);
    }
    if (verification->last_layer >= LAYER_FRAMEWORK) {
        check_frameworks(&checks);
    }
    Grade worst = GRADE_PASSED;
    for (Layer layer = LAYER_FILES; layer <= verification->last_layer; layer++) {
        json_t *record = append_object(layers);
        put_text(record, "name", layer_names[layer]);
        put_text(record, "status", grade_name(checks.grades[layer]));
        put_text(record, "message", str_join(op->ctx, checks.messages[layer], "; "));
        worst = checks.grades[layer] > worst ? checks.grades[layer] : worst;
    }
    findings_sort(&checks.findings);
    put(op->result, "findings", describe_findings(checks.findings.items));
    return status_of_grade(worst);
}
