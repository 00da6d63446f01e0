#include "diagnosis/observed_report.h"

#include "core/catalog/libraries.h"
#include "diagnosis/machine/observation.h"
#include "diagnosis/rules/observed.h"

typedef struct {
    Context *ctx;
    Machine *machine;
    const Diagnosis *diagnosis;
    json_t *loads;
    json_t *listed; // a key for each of them
} Listing;

typedef struct {
    const char *asked_as;
    const char *path;  // of the file that was found, even if it did not load
    const char *asker; // a path
    const char *status;
    bool is_loaded, is_harmless, is_inferred;
} Entry;

static void add_entry(const Listing *listing, const SeenProcess *process, const SeenCall *call, Entry entry) {
    const char *asker = path_name(str_or(entry.asker, process->program));
    const char *key = str_format(listing->ctx, "%s\n%s\n%s\n%s\n%s\n%u", process->program, entry.asked_as,
                                 str_or(entry.path, ""), asker, entry.status, entry.is_loaded ? 0 : call->error);
    if (json_object_get(listing->listed, key)) {
        return;
    }
    put_flag(listing->listed, key, true);

    json_t *record = append_object(listing->loads);
    put_text(record, "name", path_name(entry.asked_as));
    put_text(record, "path", entry.is_loaded ? entry.path : NULL);
    put_text(record, "asked_by", asker);
    put_text(record, "asked_as", entry.asked_as);
    put_text(record, "program", process->program);
    put_text(record, "status", entry.status);
    if (entry.is_loaded) {
        return;
    }

    put_text(record, "found", entry.path);
    put_flag(record, "harmless", entry.is_harmless);
    put_flag(record, "inferred", entry.is_inferred);
    if (call->error) {
        put_number(record, "error", call->error);
    }
}

// The rules' load for that call, or NULL.
static const Load *replay_of(const Listing *listing, const SeenCall *call) {
    EACH (const Prediction, run, listing->diagnosis->runs) {
        EACH (const Load, load, run->process->loads) {
            if (!load->importer && load->action->seen == call) {
                return load;
            }
        }
    }
    return NULL;
}

// One of several spellings is as harmful as the library's absence.
static bool is_harmless(const Listing *listing, const SeenCall *call, const Load *replayed) {
    EACH (const Finding, finding, listing->diagnosis->findings.items) {
        if (finding->severity == SEVERITY_ERROR && str_in(finding->libraries, path_name(call->subject))) {
            return false;
        }
    }
    return !replayed || !load_matters(replayed);
}

static bool imports(Machine *machine, const char *path, const char *name) {
    EACH (const char, import, machine_binary(machine, path)->imports) {
        if (str_equal_fold(import, name)) {
            return true;
        }
    }
    return false;
}

// Windows does not tell whose import a file is.
static const char *importer_of(Machine *machine, const SeenCall *call, const SeenFile *file) {
    if (file->importer) {
        return file->importer;
    }
    if (call->kind == CALL_START && imports(machine, call->subject, file->name)) {
        return call->subject;
    }

    EACH (const SeenFile, other, call->files) {
        if (imports(machine, other->path, file->name)) {
            return other->path;
        }
    }
    return call->subject;
}

static bool has_file_named(const SeenCall *call, const char *name) {
    EACH (const SeenFile, file, call->files) {
        if (str_equal_fold(path_name(file->name), name)) {
            return true;
        }
    }
    return false;
}

// TRANSLATORS: it had been loaded, and went with the load that failed
#define UNLOADED N_("unloaded")

static const char *import_status(const SeenCall *call, const SeenFile *file) {
    if (file->is_loaded) {
        return call_result_name(SEEN_LOADED);
    }
    if (!file->path) {
        return call_result_name(SEEN_NOT_FOUND);
    }
    bool is_bad = call->result == SEEN_BAD_FILE && file == list_last(call->files) && file->importer;
    return is_bad ? call_result_name(SEEN_BAD_FILE) : UNLOADED;
}

static const char *call_status(const SeenCall *call, const Load *replayed) {
    if (call->result == SEEN_PASSED_OVER) {
        return call_result_name(SEEN_BAD_FILE);
    }
    if (replayed && replayed->outcome == LOAD_IMPORT_FAILED) {
        return outcome_name(LOAD_IMPORT_FAILED);
    }
    bool lacks_import = call->result == SEEN_NOT_FOUND && call->files.count && call->files.items[0]->path;
    return lacks_import ? outcome_name(LOAD_IMPORT_FAILED) : call_result_name(call->result);
}

static void add_call(const Listing *listing, const SeenProcess *process, const SeenCall *call) {
    const Load *replayed = call_failed(call) ? replay_of(listing, call) : NULL;
    bool harmless = is_harmless(listing, call, replayed);
    const SeenFile *own = call->kind == CALL_LOAD ? list_at(call->files, 0) : NULL;
    if (call->kind == CALL_LOAD) {
        add_entry(listing, process, call,
                  (Entry){.asked_as = call->subject,
                          .path = own ? own->path : NULL,
                          .asker = call->caller,
                          .status = call_status(call, replayed),
                          .is_loaded = !call_failed(call) && own && own->is_loaded,
                          .is_harmless = harmless});
    }

    EACH (const SeenFile, file, call->files) {
        if (file != own) {
            add_entry(listing, process, call,
                      (Entry){.asked_as = file->name,
                              .path = file->path,
                              .asker = importer_of(listing->machine, call, file),
                              .status = import_status(call, file),
                              .is_loaded = file->is_loaded,
                              .is_harmless = harmless});
        }
    }

    // Windows never names the import that it missed, and glibc names only the first.
    if (replayed) {
        EACH (const Load, root, load_root_failures(listing->ctx, replayed)) {
            if (root->importer && !has_file_named(call, load_name(root))) {
                add_entry(listing, process, call,
                          (Entry){.asked_as = root->name,
                                  .path = root->path,
                                  .asker = root->importer->path,
                                  .status = outcome_name(root->outcome),
                                  .is_harmless = harmless,
                                  .is_inferred = true});
            }
        }
    }
}

static bool has_harmful_call(const Listing *listing, const SeenProcess *process) {
    EACH (const SeenCall, call, process->calls) {
        if (call_failed(call) && !is_harmless(listing, call, replay_of(listing, call))) {
            return true;
        }
    }
    return false;
}

// Where the prediction was wrong

// The last that counts, of those that were seen or of those that were predicted. NULL when there is none.
static const Load *load_named(PredictionList runs, const char *name, bool seen) {
    const Load *found = NULL;
    EACH (const Prediction, run, runs) {
        EACH (const Load, load, run->process->loads) {
            if (load_was_seen(load) == seen && !run->alternate && str_equal_fold(load_name(load), name) &&
                load_matters(load)) {
                found = load;
            }
        }
        if (found) {
            return found;
        }
    }
    return NULL;
}

static bool agree(Machine *machine, const Load *predicted, const Load *seen) {
    if (!predicted || !predicted->path || !seen->path) {
        return predicted && !predicted->path && !seen->path;
    }
    return (predicted->outcome == LOAD_DONE) == (seen->outcome == LOAD_DONE) &&
           path_equal(machine_real_path(machine, predicted->path), machine_real_path(machine, seen->path));
}

static json_t *describe_outcome(const Load *load) {
    if (!load) {
        return json_null();
    }
    json_t *record = json_object();
    put_text(record, "status", outcome_name(load->outcome));
    put_text(record, "path", load->path);
    return record;
}

static void put_differences(json_t *observed, const Survey *survey, PredictionList runs) {
    Context *ctx = survey->machine->ctx;
    StringList names = {0};
    EACH (const Prediction, run, runs) {
        EACH (const Load, load, run->process->loads) {
            Family family = library_family(ctx, load_name(load));
            if (family_is_nvidia(family) && family != FAMILY_DRIVER && load_named(runs, load_name(load), true)) {
                str_add_once(ctx, &names, load_name(load));
            }
        }
    }

    json_t *differences = put_array(observed, "differences");
    PredictionList predictions = names.count ? predict_runs(survey) : (PredictionList){0};
    EACH (const char, name, names) {
        const Load *seen = load_named(runs, name, true);
        const Load *predicted = load_named(predictions, name, false);
        if (!agree(survey->machine, predicted, seen)) {
            json_t *record = append_object(differences);
            put_text(record, "name", name);
            put(record, "predicted", describe_outcome(predicted));
            put(record, "observed", describe_outcome(seen));
        }
    }
}

void put_observed(json_t *object, const Survey *survey, const Diagnosis *diagnosis) {
    Machine *machine = survey->machine;
    Context *ctx = machine->ctx;
    const Observation *observation = diagnosis->observation;
    if (!observation) {
        return;
    }

    json_t *observed = put(object, "observed", json_object());
    put_number(observed, "exit", observation->status);
    put_text(observed, "ending", ending_name(observation->ending));
    put_flag(observed, "watched", observation->processes.count > 0);
    bool is_judged = list_at(diagnosis->runs, 0)->process->launch->seen != NULL;
    put_flag(observed, "judged", is_judged);

    Listing listing = {ctx, machine, diagnosis, put_array(observed, "loads"), json_keep(ctx, json_object())};
    StringList programs = {0};
    json_t *failures = put_array(observed, "failed_programs");
    EACH (const SeenProcess, process, observation->processes) {
        path_add_once(ctx, &programs, process->started_as);
        if (process->status && process->status != observation->status) {
            json_t *failure = append_object(failures);
            put_text(failure, "path", process->started_as);
            put_number(failure, "exit", process->status);
            put_flag(failure, "failed_to_load", has_harmful_call(&listing, process));
            put_flag(failure, "uses_gpu", failed_using_gpu(diagnosis->runs, process));
        }

        EACH (const SeenCall, call, process->calls) {
            bool is_load = call->kind == CALL_START || call->kind == CALL_LOAD;
            if (is_load && !only_asked_if_loaded(machine, process, call)) {
                add_call(&listing, process, call);
            }
        }
    }

    put(observed, "programs", json_texts(programs));
    put_differences(observed, survey, diagnosis->runs);
}
