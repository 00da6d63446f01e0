#include "verify/children/load_script.h"

#include "core/catalog/libraries.h"

typedef struct {
    Context *ctx;
    const Survey *survey;
    const Prediction *prediction;
    const CudnnSet *set;
    bool in_python; // the child is the target's interpreter, not the helper program
    bool windows;
    List lines;
} Script;

static Script new_script(const Subject *subject, bool in_python) {
    const Survey *survey = subject->survey;
    return (Script){.ctx = survey->machine->ctx,
                    .survey = survey,
                    .prediction = subject->prediction,
                    .set = subject->set,
                    .in_python = in_python,
                    .windows = survey->target->platform.system == SYSTEM_WINDOWS};
}

static void instruct(Script *script, const char *verb, const char *subject) {
    str_add_once(script->ctx, &script->lines, str_format(script->ctx, "%s=%s", verb, subject));
}

// The hook and conda act in the interpreter by themselves; a framework's changes to the search are repeated.
static void prepare_search(Script *script) {
    static const char *const verbs[] = {[ACTION_ADD_FOLDER] = "add",
                                        [ACTION_SET_DLL_FOLDER] = "prefer",
                                        [ACTION_DEFAULT_FLAGS] = NULL,
                                        [ACTION_PREPEND_PATH] = "path"};
    const char *program_folder = script->prediction->process->launch->program_folder;
    if (!script->in_python && program_folder) {
        instruct(script, "prefer", program_folder);
    }
    EACH (const Framework, framework, script->prediction->order) {
        List actions = framework->on_import;
        list_add_all(script->ctx, &actions, framework->on_use);
        EACH (const Action, action, actions) {
            if (verbs[action->kind] && !action->fallback) {
                instruct(script, verbs[action->kind], action->subject);
            }
        }
    }
}

// Whether the child's own search gets the file as the target's does. A program's folder is not the helper's.
static bool found_unaided(const Script *script, const Load *load) {
    switch (load_origin(load)->action->by) {
    case BY_CUDNN:
        return script->in_python || !script->windows;
    case BY_CTYPES:
    case BY_NATIVE_CODE:
        return script->in_python;
    case BY_HOOK:
        return script->in_python && !script->windows;
    default:
        return false;
    }
}

// Opens first what the target would have in memory by then, such as a cuBLAS that a framework loaded.
static void open_with_imports(Script *script, const Load *load, int depth) {
    EACH (const Load, import, depth < 4 ? load_origin(load)->imports : (List){0}) {
        Family family = library_family(script->ctx, load_name(import));
        if (import->outcome == LOAD_DONE && (family == FAMILY_CUDA || family == FAMILY_ZLIB)) {
            open_with_imports(script, import, depth + 1);
        }
    }
    if (depth) {
        instruct(script, "try", load->path);
    }
}

static const char *check_of(Context *ctx, const CudnnSet *set, const Load *part) {
    EACH (const Row, row, release_parts(ctx, set->release)) {
        if (str_equal(cell(row, "part"), loaded_part(ctx, load_name(part)).part)) {
            return cell(row, "check");
        }
    }
    return NULL;
}

bool needs_parts_opened(const Survey *survey, const CudnnSet *set) {
    EACH (const Load, load, set->outside) {
        if (library_family(survey->machine->ctx, load_name(load)) == FAMILY_DRIVER) {
            return false;
        }
    }
    return survey->target->platform.system == SYSTEM_LINUX && set->major == 8;
}

static void open_cudnn(Script *script, bool all_parts) {
    const Load *front = script->set->front;
    // On Windows the hook preloads only for some imports, which the child does not make.
    bool preloaded = load_origin(front)->action->by == BY_HOOK;
    bool bare =
        found_unaided(script, front) || (script->in_python && str_after(front->path, HOOK_PACKAGE) && !preloaded);
    if (!bare) {
        open_with_imports(script, front, 0);
    }
    bool by_ctypes = bare && front->action->by != BY_NATIVE_CODE;
    instruct(script, by_ctypes ? "front" : "native-front", bare ? load_name(front) : front->path);
    EACH (const Load, part, script->set->parts) {
        if (part->path && (all_parts || !found_unaided(script, part))) {
            open_with_imports(script, part, 0);
            instruct(script, "open", part->path);
        }
    }
}

static void check_versions(Script *script, bool open_engines) {
    instruct(script, "call", "cudnnGetVersion");
    EACH (const Load, part, script->set->parts) {
        const char *check = check_of(script->ctx, script->set, part);
        // No call reaches the engines without a GPU. Only graph's own search path finds them on Linux.
        if (part->path && check) {
            instruct(script, "call", check);
        } else if (open_engines && part->path && found_unaided(script, part)) {
            instruct(script, "open", script->windows ? load_name(part) : part->path);
        }
    }
}

static void ask_for_places(Script *script) {
    instruct(script, "where", load_name(script->set->front));
    EACH (const Load, part, script->set->parts) {
        if (part->path) {
            instruct(script, "where", load_name(part));
        }
    }
}

List load_script(const Subject *subject) {
    Script script = new_script(subject, subject->survey->target->python != NULL);
    prepare_search(&script);
    open_cudnn(&script, needs_parts_opened(subject->survey, subject->set));
    check_versions(&script, true);
    ask_for_places(&script);
    return script.lines;
}

List gpu_script(const Subject *subject, int gpu, List work) {
    Script script = new_script(subject, false);
    instruct(&script, "gpu", str_format(script.ctx, "%d", gpu));
    prepare_search(&script);
    // cuDNN asks for these by bare name when it computes, and gets those that the target has loaded by then.
    EACH (const Load, load, subject->prediction->process->modules) {
        if (str_match(cuda_component(load_name(load)), "cublas*|nvrtc*") && load->action->by != BY_CUDNN) {
            open_with_imports(&script, load, 1);
        }
    }
    open_cudnn(&script, false);
    check_versions(&script, false);
    list_add_all(script.ctx, &script.lines, work);
    ask_for_places(&script);
    return script.lines;
}

List helper_variables(const Subject *subject) {
    Context *ctx = subject->survey->machine->ctx;
    const Target *target = subject->survey->target;
    System system = target->platform.system;
    const Process *process = subject->prediction->process;
    List folders = {0};
    // A program's RPATH, unlike its RUNPATH, also steers the loads of cuDNN's own libraries.
    EACH (const Load, load, process->loads) {
        if (!target->python && load->path && load->rule.kind == RULE_RPATH) {
            path_add_once(ctx, &folders, path_parent(ctx, load->path));
        }
    }
    list_add_all(ctx, &folders, process->search_path);
    if (!folders.count) {
        return (List){0};
    }

    const char *value = str_join(ctx, folders, entry_separator(system));
    return list_of(ctx, str_format(ctx, "%s=%s", library_variable(system), value));
}
