#include "diagnosis/report.h"

#include "core/catalog/libraries.h"
#include "core/os/system.h"
#include "diagnosis/machine/snapshot.h"
#include "diagnosis/survey/cudnn_loads.h"

Machine *operation_machine(const Operation *op) {
    return machine_live(op->ctx, option(op, "own-helper") ? os_own_program(op->ctx) : option(op, "helper"));
}

json_t *describe_target(Context *ctx, const Target *target) {
    json_t *object = json_object();
    put_text(object, "kind", target_kind_name(target));
    put_text(object, "label", target_label(ctx, target));
    put_text(object, "path", target->path);
    put_text(object, "reason", target_reason_text(ctx, target));
    put_text(object, "platform", platform_name(target->platform));
    if (target->python) {
        json_t *python = put(object, "python", json_object());
        put_text(python, "kind", python_kind_name(target->python->kind));
        put_version(ctx, python, "version", target->python->version);
        put_text(python, "interpreter", target->python->interpreter);
    }
    return object;
}

json_t *describe_findings(List findings) {
    json_t *array = json_array();
    EACH (const Finding, finding, findings) {
        json_t *object = append_object(array);
        put_text(object, "code", code_name(finding->code));
        put_text(object, "severity", severity_name(finding->severity));
        put_text(object, "message", finding->message);
        put(object, "paths", json_texts(finding->paths));
        put_text(object, "fix", finding->fix);
    }
    return array;
}

Survey *survey_of_replay(Machine *machine, const char *target) {
    const Target *found = machine ? target_find(machine, target, target) : NULL;
    return found ? survey_take(machine, found, true) : NULL;
}

Survey *open_survey(Operation *op, const char *typed, bool ask_driver) {
    if (option(op, "from") && typed) {
        fail(op->ctx, ERR_USAGE, _("leave out TARGET"), _("a snapshot already names its target"));
        return NULL;
    }
    if (option(op, "from")) {
        const char *target = NULL;
        Machine *machine = snapshot_open(op->ctx, typed_path(op, option(op, "from")), &target);
        return survey_of_replay(machine, target);
    }
    Machine *machine = operation_machine(op);
    const Target *target = target_find(machine, typed, typed_path(op, typed));
    return target ? survey_take(machine, target, ask_driver) : NULL;
}

Version library_version(Machine *machine, const char *path) {
    Context *ctx = machine->ctx;
    if (!path) {
        return (Version){0};
    }
    const char *name = path_name(path);
    if (library_family(ctx, name) == FAMILY_CUDNN) {
        return cudnn_release_at(machine, path);
    }
    const char *real = path_name(machine_real_path(machine, path));
    if (!cuda_component(name)) {
        return path_is_windows(path) ? machine_binary(machine, path)->file_version
                                     : version_parse(str_after(real, ".so."));
    }
    // pip's copies carry only the major in their names; the wheel's record has the rest.
    const char *wheel = cell(table_find(ctx, "cuda_components.tsv", "component", cuda_component(name)), "wheel");
    const char *packages = path_parent(ctx, path_parent(ctx, path_parent(ctx, path)));
    if (wheel && str_equal(path_name(packages), "nvidia")) {
        const char *stem = str_replace(ctx, wheel, "-", "_");
        List records = machine_find(machine, path_parent(ctx, packages),
                                    str_format(ctx, "%s_cu##-*.dist-info|%s-*.dist-info", stem, stem));
        if (records.count == 1) {
            return version_parse(str_after(path_name(list_at(records, 0)), "-"));
        }
    }
    if (!path_is_windows(path)) {
        return version_parse(str_after(real, ".so."));
    }
    // Of CUDA's version resources, only cudart's can be read without doubt: 6.14.11.12080 is 12.8.
    Version stated = version_from_cuda_number((uint64_t)machine_binary(machine, path)->file_version.part[3]);
    Version named = str_match(name, "cudart*|cublas*") ? cuda_of_library(ctx, name) : (Version){0};
    return str_match(name, "cudart*") && version_agrees(stated, named) ? stated : named;
}

bool is_listed(Context *ctx, const Load *load) {
    Family family = library_family(ctx, load_name(load));
    bool failed = load->outcome != LOAD_DONE && !(load->delayed && family == FAMILY_OTHER);
    return load_matters(load) && (family_is_nvidia(family) || family == FAMILY_ZLIB || failed);
}

static void put_library(json_t *libraries, const Prediction *run, const Load *load) {
    Machine *machine = run->process->machine;
    Context *ctx = machine->ctx;
    const Load *origin = load_origin(load);
    const char *status = outcome_name(load->outcome);
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        json_t *earlier = json_array_get(libraries, i);
        if (!str_equal_fold(get_text(earlier, "name"), load_name(load)) ||
            !path_equal(str_or(get_text(earlier, "path"), ""), str_or(load->path, ""))) {
            continue;
        }
        if (load->outcome != LOAD_DONE) {
            put_text(earlier, "status", status);
        }
        return;
    }
    json_t *record = append_object(libraries);
    put_text(record, "name", load_name(load));
    put_text(record, "needed_by", load_needed_by(load));
    put_text(record, "path", load->path);
    put_text(record, "rule",
             origin->rule.kind == RULE_FULL_PATH ? str_format(ctx, "full path, by %s", actor_name(origin->action))
                                                 : rule_name(ctx, origin->rule));
    put_version(ctx, record, "version",
                load->outcome == LOAD_BAD_FILE ? (Version){0} : library_version(machine, load->path));
    put_text(record, "status", status);
    json_t *hidden = put_array(record, "hidden");
    EACH (const char, path, load->path ? load_hidden(run->process, origin) : (List){0}) {
        json_t *other = append_object(hidden);
        put_text(other, "path", path);
        put_version(ctx, other, "version", library_version(machine, path));
    }
}

static void put_driver(Context *ctx, json_t *object, const Driver *driver) {
    static const char *const states[] = {"unknown", "absent", "working", "files-only"};
    json_t *record = put(object, "driver", json_object());
    put_text(record, "state", states[driver->state]);
    put_text(record, "version", driver->version);
    put_version(ctx, record, "cuda_ceiling", driver->cuda_ceiling);
    put_text(record, "basis", driver_basis_name(driver->basis));
    json_t *gpus = put_array(object, "gpus");
    EACH (const Gpu, gpu, driver->gpus) {
        json_t *item = append_object(gpus);
        put_text(item, "name", gpu->name);
        put_version(ctx, item, "compute_capability", gpu->capability);
    }
}

static void put_installations(json_t *object, const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    json_t *toolkits = put_array(object, "toolkits");
    EACH (const Toolkit, toolkit, survey->toolkits) {
        json_t *record = append_object(toolkits);
        put_text(record, "path", toolkit->root);
        put_version(ctx, record, "version", toolkit->version);
    }
    put_text(object, "cuda_path", machine_variable(survey->machine, "CUDA_PATH"));
    put_text(object, "nvcc", program_on_path(survey->machine, "nvcc"));
    json_t *copies = put_array(object, "copies");
    EACH (const Copy, copy, survey->copies) {
        json_t *record = append_object(copies);
        put_text(record, "path", copy->folder);
        put_version(ctx, record, "version", copy->version);
        put_version(ctx, record, "cuda", copy->cuda);
        put_text(record, "owner", owner_name(ctx, copy->owner));
        put_flag(record, "complete", !copy->missing.count);
    }
}

void put_computer(json_t *object, const Survey *survey) {
    Context *ctx = survey->machine->ctx;
    put_text(object, "platform", platform_name(survey->machine->platform));
    put(object, "target", describe_target(ctx, survey->target));
    json_t *frameworks = put_array(object, "frameworks");
    EACH (const Framework, framework, survey->frameworks) {
        json_t *record = append_object(frameworks);
        put_text(record, "name", framework->label);
        put_version(ctx, record, "version", framework->version);
        put_flag(record, "gpu", framework->build == BUILD_GPU);
        put_version(ctx, record, "cuda", framework->cuda);
        put_version(ctx, record, "cudnn", framework->cudnn);
    }
    put_driver(ctx, object, &survey->driver);
    put_installations(object, survey);
}

bool put_diagnosis(json_t *object, const Survey *survey) {
    put_computer(object, survey);
    Diagnosis diagnosis = diagnose(survey);
    json_t *libraries = put_array(object, "libraries");
    EACH (const Prediction, run, diagnosis.runs) {
        EACH (const Load, load, run->alternate ? (List){0} : run->process->loads) {
            if (is_listed(survey->machine->ctx, load)) {
                put_library(libraries, run, load);
            }
        }
    }
    put(object, "findings", describe_findings(diagnosis.findings.items));
    return findings_have_error(&diagnosis.findings);
}
