#include "ops/verifying.h"

#include "diagnose/diagnose.h"
#include "ops/describe.h"
#include "probe/load_check.h"

const char *const layer_names[LAYER_COUNT] = {"files", "load", "compute", "train", "framework"};

typedef enum { PASSED, SKIPPED, FAILED } Result;

typedef struct {
    Operation *op;
    const Survey *survey;
    Findings findings;
    Result results[LAYER_COUNT];
    List messages[LAYER_COUNT];
} Checks;

static void record(Checks *checks, Layer layer, Result result, const char *message) {
    if (result > checks->results[layer]) {
        checks->results[layer] = result;
    }
    str_add_once(checks->op->ctx, &checks->messages[layer], message);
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
        record(checks, LAYER_LOAD, SKIPPED, check.skipped);
    } else if (check.passed) {
        record(checks, LAYER_LOAD, PASSED,
               str_format(ctx, "cudnnGetVersion gives %llu (%s) and %zu version checks pass, %s",
                          (unsigned long long)check.number, version_text(ctx, check.version), check.checks,
                          check.method));
        // It loaded, so what is missing below it is needed only later.
        EACH (Finding, finding, judged->items) {
            finding->severity = finding->severity == SEVERITY_ERROR ? SEVERITY_WARNING : finding->severity;
        }
    } else {
        record(checks, LAYER_LOAD, FAILED, (cause ? cause : (const Finding *)list_at(observed.items, 0))->message);
        list_add_all(ctx, &judged->items, observed.items);
    }
    return check;
}

static void check_set(Checks *checks, const Prediction *prediction, const CudnnSet *set,
                      const Verification *verification) {
    Context *ctx = checks->op->ctx;
    Findings judged = judge_cudnn(checks->survey, prediction, set, verification->expected_front);
    const Release *stored = verification->stored_release;
    if (stored && !first_error(&judged, SCOPE_CUDNN_FILES) && !release_is_whole(ctx, stored, true)) {
        report(&judged, "store-damaged", "path", stored->folder, NULL)->scope = SCOPE_CUDNN_FILES;
    }
    const Finding *fault = first_error(&judged, SCOPE_CUDNN_FILES);
    LoadCheck check = {0};
    if (fault || !set->front->path) {
        record(checks, LAYER_FILES, FAILED, fault ? fault->message : "cuDNN was not found");
        record(checks, LAYER_LOAD, SKIPPED, "the files have to be right first");
    } else {
        size_t count = 1;
        Version declared;
        EACH (const Load, part, set->parts) {
            count += part->path != NULL;
        }
        bool has_header = header_beside(checks->survey->machine, path_parent(ctx, set->front->path), &declared) &&
                          declared.part[0] == set->major;
        record(checks, LAYER_FILES, PASSED,
               str_format(ctx, "cuDNN %s is whole: %zu %s for %s%s", version_text(ctx, set->release), count,
                          count == 1 ? "library" : "libraries", platform_label(checks->survey->target->platform),
                          has_header ? ", and the headers agree" : ", with no headers to compare"));
        if (verification->last_layer >= LAYER_LOAD) {
            check = run_load_layer(checks, prediction, set, &judged);
        }
    }
    if (set->front->path) {
        put_loaded(checks, set, &check);
    }
    list_add_all(ctx, &checks->findings.items, judged.items);
}

static size_t check_sets(Checks *checks, const Prediction *prediction, const Verification *verification) {
    List fronts = {0};
    EACH (const CudnnSet, set, prediction->sets) {
        const char *front = str_or(set->front->path, load_name(set->front));
        // A toolkit or a stored release is asked about its own copy, not about others on the search path.
        bool foreign = prediction->assumed && checks->survey->target->first_folder &&
                       !copy_in(checks->survey->machine, checks->survey->target->first_folder, set->major);
        if (foreign || (verification->major && set->major != verification->major) || path_in(fronts, front)) {
            continue;
        }
        list_add(checks->op->ctx, &fronts, front);
        check_set(checks, prediction, set, verification);
    }
    return fronts.count;
}

// When the target's own loads name no cuDNN, what it holds is tried by a plain load.
static void check_unasked(Checks *checks, const Verification *verification) {
    const Survey *survey = checks->survey;
    Verification narrowed = *verification;
    EACH (const Copy, copy, verification->major ? (List){0} : survey->copies) {
        if (path_is_inside(copy->folder, survey->target->folder) && copy->major > narrowed.major) {
            narrowed.major = copy->major;
        }
    }
    if (narrowed.major && check_sets(checks, predict_plain_load(survey, narrowed.major), &narrowed)) {
        return;
    }
    const Finding *finding =
        report(&checks->findings, "nothing-to-verify", "label", target_label(checks->op->ctx, survey->target), NULL);
    record(checks, LAYER_FILES, FAILED, finding->message);
    record(checks, LAYER_LOAD, SKIPPED, "there is no cuDNN to load");
}

cudnnctl_status verify_target(Operation *op, Machine *machine, const Target *target, const Verification *verification) {
    static const char *const result_names[] = {"passed", "skipped", "failed"};
    static const cudnnctl_status statuses[] = {CUDNNCTL_FINE, CUDNNCTL_NOT_CHECKED, CUDNNCTL_PROBLEM};
    Checks checks = {.op = op, .survey = survey_take(machine, target, false)};
    checks.findings = findings_for(checks.survey);
    json_t *layers = put_array(op->result, "layers");
    put(op->result, "cudnn", json_pack("{snsnsn}", "version", "path", "number"));
    put_array(op->result, "loaded");
    if (!check_sets(&checks, list_at(predict_runs(checks.survey), 0), verification)) {
        check_unasked(&checks, verification);
    }
    Result worst = PASSED;
    for (Layer layer = LAYER_FILES; layer <= verification->last_layer; layer++) {
        if (layer > LAYER_LOAD) {
            record(&checks, layer, SKIPPED, "this version of cudnnctl does not check anything on a GPU");
        }
        json_t *record = append_object(layers);
        put_text(record, "name", layer_names[layer]);
        put_text(record, "status", result_names[checks.results[layer]]);
        put_text(record, "message", str_join(op->ctx, checks.messages[layer], "; "));
        worst = checks.results[layer] > worst ? checks.results[layer] : worst;
    }
    findings_sort(&checks.findings);
    put(op->result, "findings", describe_findings(checks.findings.items));
    return statuses[worst];
}
