#include "core/catalog/libraries.h"
#include "diagnosis/machine/snapshot.h"
#include "diagnosis/report.h"

static const char *joined(Context *ctx, const json_t *diagnosis, const char *array, const char *key) {
    List values = {0};
    EACH (const json_t, item, get_items(ctx, diagnosis, array)) {
        str_add_once(ctx, &values, str_or(get_text(item, key), "unknown"));
    }
    str_sort(values);
    return str_or(str_join(ctx, values, ", "), NULL);
}

// One name for a library on both systems and in every version.
static const char *library_subject(Context *ctx, const char *name) {
    const char *part = loaded_part(ctx, name).part;
    if (part) {
        return str_equal(part, FRONT_PART) ? "cudnn" : str_format(ctx, "cudnn_%s", part);
    }
    return str_or(cuda_component(name), name);
}

static void add_fact(Context *ctx, json_t *facts, const char *subject, const char *value) {
    const char *earlier = get_text(facts, subject);
    put_text(facts, subject, earlier && !str_equal(earlier, value) ? str_format(ctx, "%s, %s", earlier, value) : value);
}

// Paths are left out: they differ on every computer, and change no result.
static json_t *facts_of(Context *ctx, const json_t *diagnosis) {
    json_t *facts = json_keep(ctx, json_object());
    const json_t *driver = json_object_get(diagnosis, "driver");
    put_text(facts, "system", get_text(diagnosis, "platform"));
    put_text(facts, "driver", str_or(get_text(driver, "version"), get_text(driver, "state")));
    put_text(facts, "GPUs", joined(ctx, diagnosis, "gpus", "name"));
    put_text(facts, "target", get_text(json_object_get(diagnosis, "target"), "label"));
    EACH (const json_t, framework, get_items(ctx, diagnosis, "frameworks")) {
        const char *build = get_flag(framework, "gpu")
                                ? str_format(ctx, "CUDA %s", str_or(get_text(framework, "cuda"), "unknown"))
                                : "CPU";
        put_text(facts, str_or(get_text(framework, "name"), ""),
                 str_format(ctx, "%s (%s)", str_or(get_text(framework, "version"), "unknown"), build));
    }
    EACH (const json_t, library, get_items(ctx, diagnosis, "libraries")) {
        const char *status = get_text(library, "status");
        add_fact(ctx, facts, library_subject(ctx, get_text(library, "name")),
                 str_equal(status, "loaded") ? str_or(get_text(library, "version"), get_text(library, "name"))
                                             : status);
    }
    put_text(facts, "toolkits", joined(ctx, diagnosis, "toolkits", "version"));
    put_text(facts, "findings", joined(ctx, diagnosis, "findings", "code"));
    return facts;
}

// Each computer gets a context of its own, so that fifty take no more memory than one.
static json_t *read_facts(Context *ctx, const char *file) {
    Context *own = ctx_child(ctx);
    const char *target = NULL;
    Machine *machine = snapshot_open(own, file, &target);
    const Survey *survey = survey_of_replay(machine, target);
    json_t *facts = NULL;
    if (survey) {
        json_t *diagnosis = json_keep(own, json_object());
        // The facts are values for programs.
        const Language *language = switch_language(NULL);
        put_diagnosis(diagnosis, survey);
        switch_language(language);
        facts = json_keep(ctx, json_incref(facts_of(own, diagnosis)));
    } else {
        fail(ctx, own->error.code, str_copy(ctx, own->error.hint), "%s", own->error.message);
    }
    ctx_release(own);
    return facts;
}

static void put_difference(Context *ctx, json_t *differences, const char *subject, List files, List computers) {
    json_t *groups = json_keep(ctx, json_array());
    List values = {0};
    for (size_t i = 0; i < computers.count; i++) {
        const char *value = get_text(list_at(computers, i), subject);
        size_t group = 0;
        while (group < values.count && !str_equal(list_at(values, group), str_or(value, ""))) {
            group++;
        }
        if (group == values.count) {
            list_add(ctx, &values, str_or(value, ""));
            put_text(append_object(groups), "value", value);
        }
        json_array_append_new(put_array(json_array_get(groups, group), "files"), json_text(list_at(files, i)));
    }
    if (values.count < 2) {
        return;
    }
    json_t *difference = append_object(differences);
    put_text(difference, "subject", subject);
    put(difference, "values", json_incref(groups));
}

static bool diff(Operation *op) {
    Context *ctx = op->ctx;
    List files = {0};
    // cmd and PowerShell leave wildcards to the program.
    EACH (const char, typed, option_values(op, "argument")) {
        const char *path = typed_path(op, typed);
        List matches = str_after(path_name(path), "*")
                           ? machine_find(operation_machine(op), path_parent(ctx, path), path_name(path))
                           : (List){0};
        list_add_all(ctx, &files, matches.count ? matches : list_of(ctx, typed));
    }
    if (files.count < 2) {
        return fail(ctx, ERR_USAGE, _("for example: cudnnctl diff mine.json theirs.json"),
                    _("diff needs at least two snapshots"));
    }
    List computers = {0};
    List subjects = {0};
    EACH (const char, file, files) {
        json_t *facts = read_facts(ctx, typed_path(op, file));
        if (!facts) {
            return false;
        }
        list_add(ctx, &computers, facts);
        for (void *at = json_object_iter(facts); at; at = json_object_iter_next(facts, at)) {
            str_add_once(ctx, &subjects, json_object_iter_key(at));
        }
    }
    put(op->result, "files", json_texts(files));
    json_t *differences = put_array(op->result, "differences");
    EACH (const char, subject, subjects) {
        put_difference(ctx, differences, subject, files, computers);
    }
    return true;
}

cudnnctl_result *cudnnctl_diff(const cudnnctl_request *request) {
    return operation_run(request, "diff", diff);
}
