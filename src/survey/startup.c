#include "survey/startup.h"

#include "catalog/libraries.h"
#include "survey/copies.h"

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

// The folders that the hook acts on. It stands aside for a copy that PyTorch bundles.
static List hook_folders(Machine *machine, const Python *python) {
    Context *ctx = machine->ctx;
    List folders = {0};
    const char *package =
        python->runs_site && python_find(machine, python, HOOK_PTH) ? python_find(machine, python, HOOK_PACKAGE) : NULL;
    EACH (const char, order, machine_find(machine, package, "cudnn#*/" HOOK_ORDER)) {
        const char *folder = path_parent(ctx, order);
        if (machine_is_file(machine, path_join(ctx, folder, HOOK_OVERRIDE)) ||
            !copy_bundled_by_torch(machine, python, version_find(path_name(folder)).part[0])) {
            list_add(ctx, &folders, folder);
        }
    }
    return folders;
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
            (Action){.kind = ACTION_DEFAULT_FLAGS, .subject = "", .flags = SEARCH_DEFAULT_FOLDERS, .by = "conda"});
    }
    for (size_t i = folders.count; i-- > 0;) {
        add_action(ctx, actions, (Action){.kind = ACTION_ADD_FOLDER, .subject = list_at(folders, i), .by = "conda"});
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
                            .by = "conda"});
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
    return actions;
}

static bool has_rival(Machine *machine, const Python *python, List names) {
    Context *ctx = machine->ctx;
    const char *const folders[] = {python->base_prefix,
                                   path_join(ctx, python->base_prefix, "Library/bin"),
                                   path_join(ctx, machine->windows_folder, "System32"),
                                   machine->windows_folder,
                                   machine->current_folder,
                                   path_join(ctx, python->site, "onnxruntime/capi")};
    EACH (const char, name, names) {
        for (size_t i = 0; i < COUNT_OF(folders); i++) {
            if (machine_is_file(machine, path_join(ctx, folders[i], name))) {
                return true;
            }
        }
    }
    return false;
}

List hook_preload_actions(Machine *machine, const Python *python, bool always) {
    Context *ctx = machine->ctx;
    List actions = {0};
    EACH (const char, folder, hook_folders(machine, python)) {
        List names = machine_lines(machine, path_join(ctx, folder, HOOK_ORDER), "*cudnn*");
        if (!always && python->platform.system == SYSTEM_WINDOWS && !has_rival(machine, python, names)) {
            continue;
        }
        EACH (const char, name, names) {
            add_action(ctx, &actions,
                       (Action){.subject = path_join(ctx, folder, name), .by = BY_HOOK, .need = NEED_OPTIONAL});
        }
    }
    return actions;
}
