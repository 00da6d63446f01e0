#include "verify/verify.h"

#include "diagnosis/report.h"
#include "diagnosis/rules/diagnose.h"
#include "verify/children/framework_check.h"
#include "verify/children/gpu_check.h"
#include "verify/gpu_layers.h"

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

static void record_loaded(Checks *checks, const CudnnSet *set, const LoadCheck *check) {
    list_add_all(checks->ctx, &checks->loaded, check->files);
    if (checks->cudnn.path) {
        return;
    }

    const LoadedFile *front = list_at(check->files, 0);
    checks->cudnn.path = front ? front->path : set->front->path;
    checks->cudnn.version = check->version.count ? check->version : set->release;
    checks->cudnn.number = check->number;
}

static LoadCheck run_load_layer(Checks *checks, const Prediction *prediction, const CudnnSet *set, Findings *judged) {
    Context *ctx = checks->ctx;
    Findings observed = findings_for(checks->survey);
    LoadCheck check = check_load(checks->survey, prediction, set, &observed);
    const Finding *cause = first_error(judged, SCOPE_BELOW_CUDNN);
    if (check.skipped) {
        record(checks, LAYER_LOAD, GRADE_SKIPPED, check.skipped);
    } else if (check.passed) {
        record(checks, LAYER_LOAD, GRADE_PASSED,
               str_format(ctx, _("cudnnGetVersion gives %llu (%s) and %zu version checks pass, %s"),
                          (unsigned long long)check.number, version_text(ctx, check.version), check.checks,
                          check.method));
        // It loaded, so what is missing below it is needed only later.
        EACH (Finding, finding, judged->items) {
            if (finding->severity == SEVERITY_ERROR) {
                finding->severity = SEVERITY_WARNING;
            }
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
    Context *ctx = checks->ctx;
    const Verification *verification = &checks->verification;
    Findings judged = judge_cudnn(checks->survey, prediction, set, verification->expected_front);
    const Release *stored = verification->stored_release;
    if (stored && !first_error(&judged, SCOPE_CUDNN_FILES) && !release_is_whole(ctx, stored, BY_BYTES)) {
        report(&judged, FINDING_STORE_DAMAGED, "path", stored->folder, NULL)->scope = SCOPE_CUDNN_FILES;
    }
    const Finding *fault = first_error(&judged, SCOPE_CUDNN_FILES);
    LoadCheck check = {0};
    if (fault || !set->front->path) {
        record(checks, LAYER_FILES, GRADE_FAILED, fault ? fault->message : _("cuDNN was not found"));
        record(checks, LAYER_LOAD, GRADE_SKIPPED, _("the files have to be right first"));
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
                          count == 1 ? _("cuDNN %s is whole: %zu library for %s%s")
                                     : _("cuDNN %s is whole: %zu libraries for %s%s"),
                          version_text(ctx, set->release), count, platform_label(checks->survey->target->platform),
                          has_header ? _(", and the headers agree") : _(", with no headers to compare")));
        if (verification->last_layer >= LAYER_LOAD) {
            check = run_load_layer(checks, prediction, set, &judged);
        }
    }
    if (set->front->path) {
        record_loaded(checks, set, &check);
    }
    list_add_all(ctx, &checks->findings.items, judged.items);
    return check.passed;
}

static void check_nothing(Checks *checks) {
    const char *label = target_label(checks->ctx, checks->survey->target);
    record(checks, LAYER_FILES, GRADE_FAILED,
           report(&checks->findings, FINDING_NOTHING_TO_VERIFY, "label", label, NULL)->message);
    record(checks, LAYER_LOAD, GRADE_SKIPPED, _("there is no cuDNN to load"));
    if (checks->verification.last_layer >= LAYER_COMPUTE) {
        check_on_gpus(checks, NULL, false);
    }
}

Checks verify_target(Machine *machine, const Target *target, Verification verification) {
    const Survey *survey = survey_take(machine, target, false);
    Checks checks = {
        .ctx = machine->ctx, .survey = survey, .verification = verification, .findings = findings_for(survey)};

    List subjects = find_subjects(survey, verification.major);
    EACH (const Subject, subject, subjects) {
        bool loaded = check_set(&checks, subject->prediction, subject->set);
        if (verification.last_layer >= LAYER_COMPUTE) {
            check_on_gpus(&checks, subject, loaded);
        }
    }
    if (!subjects.count) {
        check_nothing(&checks);
    }
    if (verification.last_layer >= LAYER_FRAMEWORK) {
        check_frameworks(&checks);
    }

    findings_sort(&checks.findings);
    return checks;
}

json_t *describe_verified_cudnn(const Checks *checks) {
    json_t *cudnn = json_object();
    put_version(checks->ctx, cudnn, "version", checks->cudnn.version);
    put_text(cudnn, "path", checks->cudnn.path);
    put(cudnn, "number", checks->cudnn.number ? json_integer((json_int_t)checks->cudnn.number) : json_null());
    return cudnn;
}

static void put_gpus(json_t *result, const Checks *checks) {
    json_t *records = put_array(result, "gpus");
    bool trained = checks->verification.last_layer >= LAYER_TRAIN;
    EACH (const GpuCheck, check, checks->gpus) {
        put_text(check->gpu, "cudnn", check->front);
        put_text(check->gpu, "compute", grade_name(check->compute.grade));
        put_text(check->gpu, "train", trained ? grade_name(check->train.grade) : NULL);
        json_array_append(records, check->gpu);
    }
}

static void put_frameworks(json_t *result, const Checks *checks) {
    json_t *records = put_array(result, "frameworks");
    EACH (const FrameworkCheck, check, checks->frameworks) {
        put_text(check->details, "status", grade_name(check->conclusion.grade));
        json_array_append(records, check->details);
    }
}

void put_verified(json_t *result, const Checks *checks) {
    Layer last = checks->verification.last_layer;
    for (Layer layer = LAYER_FILES; layer <= last; layer++) {
        Conclusion conclusion = layer_conclusion(checks, layer);
        json_t *record = append_object(put_array(result, "layers"));
        put_text(record, "name", layer_names[layer]);
        put_text(record, "status", grade_name(conclusion.grade));
        put_text(record, "message", conclusion.message);
    }

    put(result, "cudnn", describe_verified_cudnn(checks));
    json_t *loaded = put_array(result, "loaded");
    EACH (const LoadedFile, file, checks->loaded) {
        json_t *record = append_object(loaded);
        put_text(record, "name", file->name);
        put_text(record, "path", file->path);
        put_flag(record, "as_predicted", !file->predicted);
    }

    if (last >= LAYER_COMPUTE) {
        put_gpus(result, checks);
    }
    if (last >= LAYER_FRAMEWORK) {
        put_frameworks(result, checks);
    }
    put(result, "findings", describe_findings(checks->findings.items));
}
