#include "diagnosis/rules/observed.h"

#include "core/catalog/libraries.h"
#include "diagnosis/machine/observation.h"
#include "diagnosis/rules/probes.h"

enum {
    MOST_RUNS = 64,
    DISMISSED_WORKER = 0x10000, // the status with which Python's multiprocessing ends a worker on Windows
};

typedef struct {
    Context *ctx;
    const Survey *survey;
    const Observation *observation;
    const SeenProcess *seen;
    Launch *launch;
    Prediction *run;
    LoadList loads; // of the calls
} Replay;

// Whose calls they are

// A recipe's folder is the package's own. Another consumer may share its folder with anything.
static bool is_consumers_file(const Consumer *consumer, const char *path) {
    if (!path) {
        return false;
    }
    bool owns_folder = consumer->name || !consumer->files.count;
    return path_in(consumer->files, path) || (owns_folder && path_is_inside(path, consumer->folder));
}

static bool has_file_of(const SeenCall *call, const Consumer *consumer) {
    EACH (const SeenFile, file, call->files) {
        if (is_consumers_file(consumer, file->path)) {
            return true;
        }
    }
    return call->kind == CALL_START && is_consumers_file(consumer, call->subject);
}

// In the order of their first loads.
static ConsumerList consumers_in(const Survey *survey, const SeenProcess *process) {
    ConsumerList consumers = {0};
    EACH (const SeenCall, call, process->calls) {
        EACH (const Consumer, consumer, survey->consumers) {
            if (!list_has(consumers, consumer) && has_file_of(call, consumer)) {
                list_add(survey->machine->ctx, &consumers, consumer);
            }
        }
    }
    return consumers;
}

static bool names_library(ActionList actions, const char *name) {
    EACH (const Action, action, actions) {
        if (action->kind == ACTION_LOAD && str_equal_fold(path_name(action->subject), path_name(name))) {
            return true;
        }
    }
    return false;
}

// Python code loads through ctypes, and is then known only by what it is expected to ask for.
static const Consumer *consumer_behind(ConsumerList consumers, const SeenCall *call) {
    const SeenFile *own = list_at(call->files, 0);
    const char *path = own && call->kind == CALL_LOAD ? own->path : call->subject;
    EACH (const Consumer, consumer, consumers) {
        if (is_consumers_file(consumer, path)) {
            return consumer;
        }
    }

    EACH (const Consumer, consumer, consumers) {
        if (is_consumers_file(consumer, call->caller)) {
            return consumer;
        }
    }

    EACH (const Consumer, consumer, consumers) {
        if (names_library(consumer->on_import, call->subject) || names_library(consumer->on_use, call->subject)) {
            return consumer;
        }
    }
    return NULL;
}

// What was seen

// A load that succeeded had its symbols, unless the command died complaining of it. One that failed for a symbol is
// worth reading whole.
static void choose_symbol_checks(const Replay *replay, const SeenCall *call) {
    Launch *launch = replay->launch;
    launch->watched_libraries = WATCHED_LIBRARIES;
    launch->watched_symbols = WATCHED_SYMBOLS;
    if (call->result == SEEN_UNLINKED) {
        launch->watched_libraries = launch->watched_symbols = "*";
    } else if (call->result == SEEN_LOADED && !is_call_blamed(replay->observation, call)) {
        launch->watched_libraries = "";
    }
}

static Action *load_action(const Replay *replay, const SeenCall *call) {
    const char *caller = path_name(str_or(call->caller, replay->seen->program));
    Action *action = NEW(replay->ctx, Action);
    *action = (Action){.subject = call->subject,
                       .flags = call->flags,
                       .caller = caller,
                       .by = BY_FILE,
                       .by_name = caller,
                       .seen = call,
                       .consumer = consumer_behind(replay->run->order, call)};

    // glibc does not tell dlopen's flags. With this one, no symbol is missed that was there.
    if (replay->launch->platform.system == SYSTEM_LINUX) {
        action->flags = OPEN_GLOBAL;
    }

    if (library_family(replay->ctx, caller) == FAMILY_CUDNN) {
        action->by = BY_CUDNN;
    } else if (str_match(caller, "_ctypes*|ffi-#.dll|libffi-#.dll")) {
        action->by = BY_CTYPES;
    }
    return action;
}

// A launcher may have set LD_PRELOAD for this process alone.
static void load_preloaded_files(const Replay *replay, const SeenCall *call) {
    Process *process = replay->run->process;
    EACH (const SeenFile, file, call->files) {
        if (!file->is_loaded || process_module(process, path_name(file->name)) || process_module(process, file->name)) {
            continue;
        }

        Action *action = NEW(replay->ctx, Action);
        *action = (Action){.subject = file->path, .flags = OPEN_GLOBAL, .by = BY_LD_PRELOAD, .need = NEED_OPTIONAL};
        Load *load = (Load *)process_run(process, action);
        load->replaced = load->outcome != LOAD_DONE;
    }
}

bool only_asked_if_loaded(Machine *machine, const SeenProcess *process, const SeenCall *call) {
    const SeenFile *file = list_at(call->files, 0);
    if (call->result != SEEN_PASSED_OVER || !file) {
        return false;
    }
    const Binary *binary = machine_binary(machine, file->path);
    return binary->state == BINARY_WHOLE &&
           platform_equal(binary->platform, machine_binary(machine, process->program)->platform);
}

static void replay_call(Replay *replay, const SeenCall *call) {
    static const ActionKind settings[] = {[CALL_ADD_FOLDER] = ACTION_ADD_FOLDER,
                                          [CALL_REMOVE_FOLDER] = ACTION_REMOVE_FOLDER,
                                          [CALL_SET_DLL_FOLDER] = ACTION_SET_DLL_FOLDER,
                                          [CALL_DEFAULT_FLAGS] = ACTION_DEFAULT_FLAGS,
                                          [CALL_SET_PATH] = ACTION_SET_PATH};
    Process *process = replay->run->process;
    if (call->kind != CALL_LOAD) {
        process_run(process, &(Action){.kind = settings[call->kind], .subject = call->subject, .flags = call->flags});
    } else if (!only_asked_if_loaded(process->machine, replay->seen, call)) {
        choose_symbol_checks(replay, call);
        list_add(replay->ctx, &replay->loads, process_run(process, load_action(replay, call)));
    }
}

static void replay_start(Replay *replay) {
    Machine *machine = replay->survey->machine;
    const Python *python = replay->survey->target->python;
    const char *program = replay->seen->program;
    Platform platform = machine_binary(machine, program)->platform;
    *replay->launch = (Launch){.platform = platform.arch ? platform : machine->platform,
                               .program = program,
                               .program_folder = path_parent(replay->ctx, program),
                               .packaged = python && python->packaged,
                               .seen = replay->seen};

    const SeenCall *start = list_at(replay->seen->calls, 0);
    choose_symbol_checks(replay, start);
    replay->run->process = process_start(machine, replay->launch);

    Load *load = list_at(replay->run->process->loads, 0);
    ((Action *)load->action)->consumer = consumer_behind(replay->run->order, start);
    list_add(replay->ctx, &replay->loads, load);
    if (replay->launch->platform.system == SYSTEM_LINUX) {
        load_preloaded_files(replay, start);
    }
}

// What was not seen

static bool was_asked_for(const Replay *replay, const char *name) {
    const char *stem = library_stem(replay->ctx, name);
    EACH (const Load, load, replay->loads) {
        if (str_equal(library_stem(replay->ctx, load->name), stem)) {
            return true;
        }
    }
    return false;
}

// A chain of fallbacks is left out whole.
static ActionList unseen_actions(const Replay *replay, const Consumer *consumer, ActionList all) {
    ActionList actions = {0};
    bool is_past = false;
    EACH (const Action, action, all) {
        if (!action->fallback) {
            is_past = action->kind == ACTION_LOAD && was_asked_for(replay, action->subject);
        }
        if (!is_past) {
            Action copy = *action;
            copy.consumer = consumer;
            add_action(replay->ctx, &actions, copy);
        }
    }
    return actions;
}

// A package that finds NVIDIA's libraries by its own code may do so only when each is needed.
static void add_unseen_preloads(const Replay *replay, const Consumer *consumer, ActionList *actions) {
    EACH (const Action, action, unseen_actions(replay, consumer, consumer->on_import)) {
        if (action->kind == ACTION_LOAD && action->need == NEED_OPTIONAL &&
            family_is_nvidia(library_family(replay->ctx, path_name(action->subject)))) {
            add_action(replay->ctx, actions, *action);
        }
    }
}

static ActionList actions_still_to_come(const Replay *replay) {
    ActionList actions = {0};
    EACH (const Consumer, consumer, replay->run->order) {
        ActionList uses = unseen_actions(replay, consumer, consumer->on_use);
        if (uses.count) {
            add_unseen_preloads(replay, consumer, &actions);
        }
        list_add_all(replay->ctx, &actions, uses);
    }
    return actions;
}

// The model knows which of its libraries cuDNN can do without, and to which set they belong. So where cuDNN was seen
// to fail, the model's own load of that library stands for it. Returns whether that was so.
static bool stands_for_seen_failure(const Replay *replay, const Load *predicted) {
    bool stands = false;
    EACH (Load, load, replay->loads) {
        if (load->action->by == BY_CUDNN && load->outcome != LOAD_DONE && !load->replaced &&
            str_equal(library_stem(replay->ctx, load->name), library_stem(replay->ctx, predicted->name))) {
            load->replaced = stands = true;
        }
    }
    return stands;
}

// What a command that succeeded never asked for, it did not need.
static void weigh_predicted_loads(const Replay *replay, size_t first) {
    LoadList loads = replay->run->process->loads;
    for (size_t i = first; i < loads.count; i++) {
        const Load *load = loads.items[i];
        Action *action = (Action *)load->action;
        bool is_seen = !load->importer && !load->replaced && action->by == BY_CUDNN && load->outcome != LOAD_DONE &&
                       stands_for_seen_failure(replay, load);
        if (action->need == NEED_OPTIONAL || (load->importer && !load->delayed)) {
            continue;
        }

        if (is_seen) {
            action->need = NEED_REQUIRED;
            action->is_confirmed = true;
        } else if (!command_failed(replay->observation)) {
            action->need = NEED_SOMETIMES;
        }
    }
}

static Prediction *replay_process(const Survey *survey, const Observation *observation, const SeenProcess *seen) {
    Context *ctx = survey->machine->ctx;

    Observation own = *observation;
    if (!process_failed(observation, seen)) {
        own.blamed = compilers_among(ctx, observation->blamed);
    }

    Replay replay = {ctx, survey, &own, seen, NEW(ctx, Launch), NEW(ctx, Prediction), {.count = 0}};
    replay.run->order = consumers_in(survey, seen);
    replay_start(&replay);
    for (size_t i = 1; i < seen->calls.count; i++) {
        replay_call(&replay, seen->calls.items[i]);
    }
    dismiss_probes(survey->machine, &own, replay.run->order, replay.loads);
    EACH (const Load, load, replay.loads) {
        if (!load->replaced) {
            mark_symptoms(replay.run->process, load);
        }
    }

    size_t first_predicted = replay.run->process->loads.count;
    replay.launch->watched_libraries = WATCHED_LIBRARIES;
    replay.launch->watched_symbols = WATCHED_SYMBOLS;
    predict_onwards(survey, replay.run, actions_still_to_come(&replay));
    weigh_predicted_loads(&replay, first_predicted);
    return replay.run;
}

// Which processes are judged

bool asks_for_nvidia(Context *ctx, const SeenProcess *process) {
    EACH (const SeenCall, call, process->calls) {
        if (call->kind == CALL_LOAD && family_is_nvidia(library_family(ctx, path_name(call->subject)))) {
            return true;
        }
        EACH (const SeenFile, file, call->files) {
            if (family_is_nvidia(library_family(ctx, path_name(file->name)))) {
                return true;
            }
        }
    }
    return false;
}

static bool has_failed_call(const SeenProcess *process) {
    EACH (const SeenCall, call, process->calls) {
        if (call_failed(call)) {
            return true;
        }
    }
    return false;
}

static bool has_harmful_failure(const Prediction *run) {
    EACH (const Load, load, run->process->loads) {
        if (load->action->seen && !load->importer && load->outcome != LOAD_DONE && load_matters(load)) {
            return true;
        }
    }
    return false;
}

static bool has_consumer(PredictionList runs) {
    EACH (const Prediction, run, runs) {
        if (run->order.count) {
            return true;
        }
    }
    return false;
}

// Some packages start a Python only to see what the system's search finds, as cuda-pathfinder does.
static bool is_scout(const Prediction *run) {
    if (run->order.count || run->process->launch->seen->status) {
        return false;
    }
    EACH (const Load, load, run->process->loads) {
        if (load->action->seen && load->outcome != LOAD_DONE && load_matters(load) &&
            (load->action->by != BY_CTYPES || load->outcome != LOAD_NOT_FOUND)) {
            return false;
        }
    }
    return true;
}

static PredictionList without_scouts(Context *ctx, PredictionList runs) {
    PredictionList kept = {0};
    EACH (const Prediction, run, runs) {
        if (!is_scout(run)) {
            list_add(ctx, &kept, run);
        }
    }
    return kept;
}

PredictionList observed_runs(const Survey *survey, const Observation *observation) {
    Context *ctx = survey->machine->ctx;
    PredictionList failing = {0};
    PredictionList others = {0};
    EACH (const SeenProcess, process, observation->processes) {
        bool is_about_gpu = asks_for_nvidia(ctx, process) || consumers_in(survey, process).count;
        if ((!is_about_gpu && !has_failed_call(process)) || failing.count == MOST_RUNS) {
            continue;
        }
        if (others.count == MOST_RUNS && !has_failed_call(process)) {
            continue;
        }

        const Prediction *run = replay_process(survey, observation, process);
        if (has_harmful_failure(run)) {
            list_add(ctx, &failing, run);
        } else if (is_about_gpu && others.count < MOST_RUNS) {
            list_add(ctx, &others, run);
        }
    }

    // What a consumer's own process did accounts for how the command ended.
    if (has_consumer(failing) || (has_consumer(others) && !command_failed(observation))) {
        failing = without_scouts(ctx, failing);
    }
    list_add_all(ctx, &failing, others);

    bool saw_everything = observation->processes.count && !observation->unwatched.count && !observation->is_cut_short;
    if (!failing.count && saw_everything && !command_failed(observation)) {
        list_add(ctx, &failing, replay_process(survey, observation, list_last(observation->processes)));
    }
    return failing;
}

ConsumerList observed_consumers(const Survey *survey, PredictionList runs) {
    ConsumerList consumers = {0};
    EACH (const Consumer, consumer, survey->consumers) {
        bool is_loaded = false;
        EACH (const Prediction, run, runs) {
            is_loaded |= list_has(run->order, consumer);
        }
        if (is_loaded) {
            list_add(survey->machine->ctx, &consumers, consumer);
        }
    }
    return consumers;
}

bool failed_using_gpu(PredictionList runs, const SeenProcess *process) {
    if (!process->status || process->status == DISMISSED_WORKER) {
        return false;
    }
    EACH (const Prediction, run, runs) {
        if (run->process->launch->seen == process) {
            return run->order.count || asks_for_nvidia(run->process->machine->ctx, process);
        }
    }
    return false;
}
