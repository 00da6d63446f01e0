#include "diagnosis/survey/startup.h"

#include "core/catalog/libraries.h"
#include "diagnosis/survey/copies.h"

static bool has_safe_search(const Python *python) {
    return !python->version.count || version_in_range(python->version, ">=3.8");
}

unsigned python_import_flags(const Python *python) {
    if (python->platform.system != SYSTEM_WINDOWS) {
        return 0;
    }
    return has_safe_search(python) ? SEARCH_DEFAULT_FOLDERS | SEARCH_DLL_FOLDER : SEARCH_ALTERED;
}

unsigned python_ctypes_flags(const Python *python, const char *subject) {
    if (python->platform.system != SYSTEM_WINDOWS || !has_safe_search(python)) {
        return 0;
    }
    return SEARCH_DEFAULT_FOLDERS | (path_is_absolute(subject) ? SEARCH_DLL_FOLDER : 0);
}

const Launch *target_launch(Machine *machine, const Target *target, const char *program) {
    Context *ctx = machine->ctx;
    Launch *launch = NEW(ctx, Launch);
    *launch = (Launch){.platform = target->platform,
                       .program = program,
                       .first_folders = list_of(ctx, target->first_folder),
                       .elsewhere = target->kind == TARGET_STORED || target->toolkit,
                       .watched_libraries = WATCHED_LIBRARIES,
                       .watched_symbols = WATCHED_SYMBOLS};
    if (target->python) {
        const char *interpreter = target->python->program;
        launch->program = machine_binary(machine, interpreter)->state == BINARY_WHOLE ? interpreter : NULL;
        launch->program_folder = interpreter ? path_parent(ctx, interpreter) : NULL;
        launch->packaged = target->python->packaged;
    } else if (!target->first_folder && target->folder) {
        launch->program_folder = target->folder;
        // With no program to read a search path from, the folder is taken to be on it.
        if (target->kind == TARGET_FOLDER && !program && target->platform.system == SYSTEM_LINUX) {
            launch->first_folders = list_of(ctx, target->folder);
        }
    }
    return launch;
}

// conda's Python adds these at start, activated or not.
static void add_conda_actions(Machine *machine, const Python *python, List *actions) {
    Context *ctx = machine->ctx;
    bool modified = version_in_range(python->version, "3.7-3.10") &&
                    machine_variable(machine, "CONDA_DLL_SEARCH_MODIFICATION_ENABLE");
    List folders = modified ? machine_search_path(machine, "PATH") : (List){0};
    if (modified) {
        add_action(
            ctx, actions,
            (Action){.kind = ACTION_DEFAULT_FLAGS, .subject = "", .flags = SEARCH_DEFAULT_FOLDERS, .by = BY_CONDA});
    }
    for (size_t i = folders.count; i-- > 0;) {
        add_action(ctx, actions, (Action){.kind = ACTION_ADD_FOLDER, .subject = list_at(folders, i), .by = BY_CONDA});
    }
    EACH (const char, relative,
          str_split(ctx,
                    modified || has_safe_search(python)
                        ? "bin Scripts Library/bin Library/usr/bin Library/mingw-w64/bin"
                        : "",
                    " ")) {
        const char *folder = path_join(ctx, python->base_prefix, relative);
        add_action(ctx, actions,
                   (Action){.kind = ACTION_ADD_FOLDER,
                            .subject = machine_is_folder(machine, folder) ? folder : NULL,
                            .by = BY_CONDA});
    }
}

List python_start_actions(Machine *machine, const Python *python) {
    Context *ctx = machine->ctx;
    List actions = {0};
    if (python->platform.system != SYSTEM_WINDOWS) {
        return actions;
    }
    if (python->conda_base) {
        add_conda_actions(machine, python, &actions);
    }
    EACH (const char, folder, hook_folders(machine, python)) {
        if (has_safe_search(python)) {
            add_action(ctx, &actions, (Action){.kind = ACTION_ADD_FOLDER, .subject = folder, .by = BY_HOOK});
        }
        add_action(ctx, &actions, (Action){.kind = ACTION_PREPEND_PATH, .subject = folder, .by = BY_HOOK});
    }
    // data/python/sitecustomize.py
    EACH (const char, folder,
          has_safe_search(python) && !python->path_file ? machine_search_path(machine, FOLDERS_VARIABLE) : (List){0}) {
        add_action(ctx, &actions, (Action){.kind = ACTION_ADD_FOLDER, .subject = folder, .by = BY_HOOK});
    }
    return actions;
}

static bool has_rival(Machine *machine, const Python *python, List paths) {
    Context *ctx = machine->ctx;
    const char *const usual[] = {python->base_prefix,
                                 path_join(ctx, python->base_prefix, "Library/bin"),
                                 path_join(ctx, machine->windows_folder, "System32"),
                                 machine->windows_folder,
                                 machine->current_folder,
                                 path_join(ctx, python->site, "onnxruntime/capi")};
    List folders = hook_folders(machine, python);
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        list_add(ctx, &folders, usual[i]);
    }
    EACH (const char, path, paths) {
        EACH (const char, folder, folders) {
            const char *other = path_join(ctx, folder, path_name(path));
            if (!path_in(paths, other) && machine_is_file(machine, other)) {
                return true;
            }
        }
    }
    return false;
}

List hook_preload_actions(Machine *machine, const Python *python, bool always) {
    List actions = {0};
    EACH (const List, paths, hook_sets(machine, python)) {
        bool preloads = always || python->platform.system != SYSTEM_WINDOWS || has_rival(machine, python, *paths);
        EACH (const char, path, preloads ? *paths : (List){0}) {
            add_action(machine->ctx, &actions, (Action){.subject = path, .by = BY_HOOK, .need = NEED_OPTIONAL});
        }
    }
    return actions;
}
