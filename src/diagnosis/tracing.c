#include "diagnosis/tracing.h"

#include "core/base/shell.h"
#include "core/catalog/libraries.h"
#include "core/os/system.h"
#include "diagnosis/assumptions.h"
#include "diagnosis/logs/explanation.h"
#include "diagnosis/logs/log_text.h"
#include "diagnosis/machine/observation.h"
#include "diagnosis/report.h"
#include "diagnosis/rules/observed.h"
#include "diagnosis/rules/probes.h"
#include "diagnosis/survey/applications/runtimes.h"
#include "diagnosis/survey/cudnn_loads.h"

#include <string.h>

// A one-file program deletes its libraries when it ends. The machine remembers what it was asked before that.
static void remember_file(void *user, const char *path) {
    Machine *machine = user;
    Context *ctx = machine->ctx;
    if (json_object_get(json_object_get(machine->answers, "binary"), path)) {
        return;
    }

    machine_stat(machine, path);
    machine_real_path(machine, path);
    machine_binary(machine, path);
    if (library_family(ctx, path_name(path)) == FAMILY_CUDNN) {
        cudnn_release_at(machine, path);
    }
    if (str_equal(loaded_part(ctx, path_name(path)).part, FRONT_PART)) {
        machine_named_libraries(machine, path);
    }
}

// What the output mentions

static bool is_name_byte(char c) {
    return is_digit(c) || c == '_' || c == '-' || (c >= 'a' && c <= 'z');
}

// `text` is in lower case. "libcudnn.so.9" is not mentioned by "libcudnn.so.9.1.0".
static bool mentions(const char *text, const char *name) {
    size_t length = strlen(name);
    for (const char *at = text; length && (at = strstr(at, name)); at++) {
        bool goes_on = is_name_byte(at[length]) || (at[length] == '.' && is_digit(at[length + 1]));
        if (!goes_on && (at == text || !is_name_byte(at[-1]))) {
            return true;
        }
    }
    return false;
}

static bool has_any_failed(const Observation *observation) {
    EACH (const SeenProcess, process, observation->processes) {
        if (process_failed(observation, process)) {
            return true;
        }
    }
    return false;
}

// In lower case. That is where Python puts the exception, with any details indented below it.
static StringList words_of_last_complaint(Context *ctx, const char *text) {
    const char *last = "";
    EACH (const char, line, str_split(ctx, text, "\r\n")) {
        if (!strchr(" \t", line[0])) {
            last = line;
        }
    }
    return str_split(ctx, str_lower(ctx, last), " \"'`(),:;");
}

static bool is_named_by_component(Context *ctx, StringList words, const char *name) {
    const char *component = cuda_component(name);
    return component && str_in(words, str_lower(ctx, component));
}

static StringList names_mentioned(Context *ctx, const Observation *observation, const char *output) {
    json_t *names = json_keep(ctx, json_object());
    EACH (const SeenProcess, process, observation->processes) {
        EACH (const SeenCall, call, process->calls) {
            if (call->kind == CALL_LOAD) {
                put_flag(names, path_name(call->subject), true);
            }
            EACH (const SeenFile, file, call->files) {
                put_flag(names, path_name(file->name), true);
            }
        }
    }

    // A package may look for a library's file, and give up without asking the loader.
    EACH (const char, word, str_split(ctx, output, " \t\r\n\"'`()[]<>,:;=/\\")) {
        if (str_match(word, "*.so*|*.dll") && family_is_nvidia(library_family(ctx, word))) {
            put_flag(names, word, true);
        }
    }

    const char *text = str_lower(ctx, output);
    StringList complaint = words_of_last_complaint(ctx, output);
    StringList mentioned = {0};
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        const char *name = json_object_iter_key(at);
        if (strchr(name, '.') &&
            (mentions(text, str_lower(ctx, name)) || is_named_by_component(ctx, complaint, name))) {
            list_add(ctx, &mentioned, name);
        }
    }
    return mentioned;
}

// What the diagnosis is about

typedef enum { FIT_NONE, FIT_PYTHON, FIT_USES_GPU, FIT_FAILS_FOR_GPU } Fitness;

static bool call_fails_for_gpu(Machine *machine, const SeenCall *call) {
    Context *ctx = machine->ctx;
    if (!call_failed(call)) {
        return false;
    }

    // Windows does not name the import that it missed.
    StringList names = str_list(ctx, path_name(call->subject));
    if (call->kind == CALL_START) {
        list_add_all(ctx, &names, machine_binary(machine, call->subject)->imports);
    }
    EACH (const SeenFile, file, call->files) {
        list_add_all(ctx, &names, machine_binary(machine, file->path)->imports);
    }

    EACH (const char, name, names) {
        Family family = library_family(ctx, name);
        if (family == FAMILY_CUDNN || family == FAMILY_CUDA) {
            return true;
        }
    }
    return false;
}

static Fitness fitness_of(Machine *machine, const SeenProcess *process) {
    EACH (const SeenCall, call, process->calls) {
        if (call_fails_for_gpu(machine, call)) {
            return FIT_FAILS_FOR_GPU;
        }
    }

    // A launcher may ask nvidia-smi first.
    if (asks_for_nvidia(machine->ctx, process) && !str_match(path_name(process->program), "nvidia-*")) {
        return FIT_USES_GPU;
    }
    return str_match(path_name(process->program), "python*") ? FIT_PYTHON : FIT_NONE;
}

static bool is_system_tool(const Machine *machine, const char *program) {
    return str_match(program, "/usr/bin/*|/bin/*|/usr/sbin/*|/sbin/*") ||
           path_is_inside(program, machine->windows_folder);
}

// Launchers come first, and what they were for comes last. A one-file program's second process is gone with its folder,
// and the one that unpacked it stands for it.
static const char *fittest_program(Machine *machine, const Observation *observation, Fitness *fitness) {
    const char *best = NULL;
    const char *lasting = NULL;
    *fitness = FIT_NONE;
    EACH (const SeenProcess, process, observation->processes) {
        if (os_stat(machine->ctx, process->started_as).kind != FILE_ABSENT) {
            lasting = process->started_as;
        }

        Fitness own = fitness_of(machine, process);
        if (lasting && own >= *fitness && (own != FIT_NONE || !is_system_tool(machine, process->program))) {
            best = lasting;
            *fitness = own;
        }
    }
    return best;
}

// For `env -i app`, and the like.
static const char *program_among_arguments(Operation *op, Machine *machine) {
    StringList arguments = option_values(op, "argument");
    for (size_t i = 1; i < arguments.count; i++) {
        const char *path = path_resolve(op->ctx, machine->current_folder, arguments.items[i]);
        FileInfo info = os_stat(op->ctx, path);
        // Other arguments are the user's own business, and the machine is not asked about them.
        bool is_program = machine->windows_folder ? str_match(path, "*.exe") : (info.mode & 0111) != 0;
        if (info.kind == FILE_REGULAR && is_program) {
            return path;
        }
    }
    return NULL;
}

static const Target *traced_target(Operation *op, Machine *machine, const Observation *observation,
                                   const char *program) {
    Context *ctx = op->ctx;
    Fitness fitness;
    const char *fittest = fittest_program(machine, observation, &fitness);

    StringList candidates = str_list(ctx, fitness != FIT_NONE ? fittest : NULL);
    EACH (const char, unwatched, observation->unwatched) {
        if (!is_system_tool(machine, unwatched)) {
            list_add(ctx, &candidates, unwatched);
        }
    }
    list_add(ctx, &candidates, fittest);
    if (is_system_tool(machine, program)) {
        list_add(ctx, &candidates, program_among_arguments(op, machine));
    }
    list_add(ctx, &candidates, program);

    EACH (const char, path, candidates) {
        const Target *found = NULL;
        if (fitness >= FIT_USES_GPU && is_shared_runtime(path)) {
            found = application_run_by(machine, path, option_values(op, "argument"));
        }
        if (!found) {
            found = target_at(machine, path);
        }
        if (found) {
            Target *target = NEW(ctx, Target);
            *target = *found;
            target->reason = CHOSEN_BY_TRACE;
            target_assume_variables(machine, target);
            return target;
        }
    }
    return target_find(machine, NULL, NULL);
}

// The report

// A plain `fix` would not see what only the run has shown.
static void advise_tracing(Operation *op, const Findings *findings) {
    Context *ctx = op->ctx;
    StringList words = str_split(ctx, "cudnnctl trace --fix", " ");
    EACH (const char, name, str_split(ctx, "gpu driver", " ")) {
        if (option(op, name)) {
            list_add(ctx, &words, str_format(ctx, "--%s", name));
            list_add(ctx, &words, option(op, name));
        }
    }
    list_add(ctx, &words, "--");
    list_add_all(ctx, &words, option_values(op, "argument"));
    const char *command = shell_command(ctx, shell_for(ctx, findings->system), words);

    const char *plain = list_at(findings->values, str_index(findings->values, "fix") + 1);
    EACH (Finding, finding, findings->items) {
        if (finding->repair == REPAIR_TARGET) {
            finding->fix = str_replace(ctx, finding->fix, plain, command);
        }
    }
}

// A package that the command did not load leaves no cause in doubt.
static Diagnosis without_idle_consumers(const Trace *trace) {
    Diagnosis diagnosis = trace->diagnosis;
    ConsumerList loaded = observed_consumers(trace->survey, diagnosis.runs);
    diagnosis.findings.unchecked = (UncheckedList){0};
    EACH (Unchecked, entry, trace->diagnosis.findings.unchecked) {
        if (!entry->consumer || list_has(loaded, entry->consumer)) {
            list_add(trace->survey->machine->ctx, &diagnosis.findings.unchecked, entry);
        }
    }
    return diagnosis;
}

static void put_output_causes(const Trace *trace, const char *output) {
    Context *ctx = trace->survey->machine->ctx;
    LogReading reading = log_read(ctx, output);
    ExplanationList causes = {0};
    bool failed_otherwise = reading.bearing == BEARS_ON_A_WARNING && command_failed(trace->diagnosis.observation);
    if (reading.suspects.count && !reading.is_guess && !failed_otherwise) {
        Diagnosis diagnosis = without_idle_consumers(trace);
        causes = explain_diagnosed(ctx, &reading, trace->survey, &diagnosis).causes;
    }

    put(trace->report, "statuses", json_texts(reading.statuses));
    put(trace->report, "causes", describe_causes(causes));
}

static const char *library_path_with(Context *ctx, System system, const char *folder) {
    const char *users = os_variable(ctx, library_variable(system));
    return folder && users ? str_format(ctx, "%s%s%s", folder, entry_separator(system), users) : folder;
}

// So that the prediction, and the next repair, are for the command as it was started.
static const Target *with_library_path(Machine *machine, const Target *found, const char *library_path) {
    Context *ctx = machine->ctx;
    Target *target = NEW(ctx, Target);
    *target = *found;
    const char *start = str_format(ctx, "%s=", library_variable(machine->platform.system));
    target->variables = str_list(ctx, str_format(ctx, "%s%s", start, library_path));
    EACH (const char, setting, found->variables) {
        if (!str_starts(setting, start)) {
            list_add(ctx, &target->variables, setting);
        }
    }
    target_assume_variables(machine, target);
    return target;
}

const Trace *trace_command(Operation *op, const char *program, const char *search_folder) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    if (!assume_options(op, machine)) {
        return NULL;
    }

    WatchRequest request = {.program = program,
                            .arguments = option_values(op, "argument"),
                            .typed_line = option(op, "typed-line"),
                            .library_path = library_path_with(ctx, machine->platform.system, search_folder),
                            .helper = machine->helper,
                            .keeps_stdout_free = option(op, "output-to-stderr") != NULL,
                            .waits_for_stragglers = can_ask(op),
                            .on_file = remember_file,
                            .user = machine};
    Observation observation;
    Bytes written;
    if (!os_watch(ctx, &request, &observation, &written)) {
        return NULL;
    }

    const char *output = log_decode(ctx, written);
    if (has_any_failed(&observation)) {
        observation.blamed = names_mentioned(ctx, &observation, output);
    } else if (str_after(output, "nvrtc") || str_after(output, "nvJitLink")) {
        observation.blamed = compilers_among(ctx, names_mentioned(ctx, &observation, output));
    }
    machine_keep_observation(machine, &observation);

    const Target *target = traced_target(op, machine, &observation, program);
    if (!target) {
        return NULL;
    }

    if (request.library_path) {
        target = with_library_path(machine, target, request.library_path);
    }

    Trace *trace = NEW(ctx, Trace);
    trace->survey = survey_take(machine, target, SURVEY_WITH_DRIVER);
    trace->report = json_keep(ctx, json_object());
    trace->diagnosis = put_diagnosis(trace->report, trace->survey);
    advise_tracing(op, &trace->diagnosis.findings);
    put(trace->report, "findings", describe_findings(trace->diagnosis.findings.items));
    put_output_causes(trace, output);
    return trace;
}

bool trace_has_problem(const Trace *trace) {
    const Observation *observation = trace->diagnosis.observation;
    EACH (const SeenProcess, process, observation->processes) {
        if (observation->ending != ENDED_BY_USER && failed_using_gpu(trace->diagnosis.runs, process)) {
            return true;
        }
    }
    return command_failed(observation) || findings_have_error(&trace->diagnosis.findings);
}
