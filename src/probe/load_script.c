#include "probe/load_script.h"

#include "catalog/libraries.h"

static void instruct(Context *ctx, List *script, const char *verb, const char *subject) {
    str_add_once(ctx, script, str_format(ctx, "%s=%s", verb, subject));
}

// The hook and conda act in the interpreter by themselves; a framework's changes to the search are repeated.
static void prepare_search(Context *ctx, List *script, const Survey *survey, const Prediction *prediction) {
    static const char *const verbs[] = {[ACTION_ADD_FOLDER] = "add",
                                        [ACTION_SET_DLL_FOLDER] = "prefer",
                                        [ACTION_DEFAULT_FLAGS] = NULL,
                                        [ACTION_PREPEND_PATH] = "path"};
    const char *program_folder = prediction->process->launch->program_folder;
    if (!survey->target->python && program_folder) {
        instruct(ctx, script, "prefer", program_folder);
    }
    EACH (const Framework, framework, prediction->order) {
        List actions = framework->on_import;
        list_add_all(ctx, &actions, framework->on_use);
        EACH (const Action, action, actions) {
            if (verbs[action->kind] && !action->fallback) {
                instruct(ctx, script, verbs[action->kind], action->subject);
            }
        }
    }
}

// Whether the child's own search gets the file as the target's does. A program's folder is not the helper's.
static bool found_unaided(const Survey *survey, const Load *load) {
    const Action *action = load_origin(load)->action;
    bool windows = survey->target->platform.system == SYSTEM_WINDOWS;
    if (!survey->target->python) {
        return !windows && str_equal(action->by, BY_CUDNN);
    }
    return str_match(action->by, BY_CUDNN "|ctypes|native code") || (!windows && str_equal(action->by, BY_HOOK));
}

// Opens first what the target would have in memory by then, such as a cuBLAS that a framework loaded.
static void open_with_imports(Context *ctx, List *script, const Load *load, int depth) {
    EACH (const Load, import, depth < 4 ? load_origin(load)->imports : (List){0}) {
        Family family = library_family(ctx, load_name(import));
        if (import->outcome == LOAD_DONE && (family == FAMILY_CUDA || family == FAMILY_ZLIB)) {
            open_with_imports(ctx, script, import, depth + 1);
        }
    }
    if (depth) {
        instruct(ctx, script, "try", load->path);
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

List load_script(const Survey *survey, const Prediction *prediction, const CudnnSet *set) {
    Context *ctx = survey->machine->ctx;
    List script = {0};
    prepare_search(ctx, &script, survey, prediction);
    const Load *front = set->front;
    // On Windows the hook preloads only for some imports, which the child does not make.
    bool preloaded = str_equal(load_origin(front)->action->by, BY_HOOK);
    bool bare = found_unaided(survey, front) || (str_after(front->path, HOOK_PACKAGE) && !preloaded);
    if (!bare) {
        open_with_imports(ctx, &script, front, 0);
    }
    bool by_ctypes = bare && !str_equal(front->action->by, "native code");
    instruct(ctx, &script, by_ctypes ? "front" : "native-front", bare ? load_name(front) : front->path);
    EACH (const Load, part, set->parts) {
        if (!part->path) {
            continue;
        }
        if (found_unaided(survey, part) && !needs_parts_opened(survey, set)) {
            continue;
        }
        open_with_imports(ctx, &script, part, 0);
        instruct(ctx, &script, "open", part->path);
    }
    instruct(ctx, &script, "call", "cudnnGetVersion");
    EACH (const Load, part, set->parts) {
        const char *check = check_of(ctx, set, part);
        // No call reaches the engines without a GPU. Only graph's own search path finds them on Linux.
        if (part->path && check) {
            instruct(ctx, &script, "call", check);
        } else if (part->path && found_unaided(survey, part)) {
            instruct(ctx, &script, "open",
                     survey->target->platform.system == SYSTEM_WINDOWS ? load_name(part) : part->path);
        }
    }
    instruct(ctx, &script, "where", load_name(front));
    EACH (const Load, part, set->parts) {
        if (part->path) {
            instruct(ctx, &script, "where", load_name(part));
        }
    }
    return script;
}

List load_variables(const Survey *survey, const Prediction *prediction) {
    Context *ctx = survey->machine->ctx;
    System system = survey->target->platform.system;
    const Process *process = prediction->process;
    if (survey->target->python) {
        return (List){0};
    }
    List folders = {0};
    // A program's RPATH, unlike its RUNPATH, also steers the loads of cuDNN's own libraries.
    EACH (const Load, load, process->loads) {
        if (load->path && str_starts(load->rule, "RPATH")) {
            path_add_once(ctx, &folders, path_parent(ctx, load->path));
        }
    }
    list_add_all(ctx, &folders, process->search_path);
    return folders.count ? list_of(ctx, str_format(ctx, "%s=%s", library_variable(system),
                                                   str_join(ctx, folders, entry_separator(system))))
                         : (List){0};
}
