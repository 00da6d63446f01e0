#include "diagnosis/survey/target.h"

#include "core/os/failure.h"

#include <string.h>

#define PROJECT_ENVIRONMENTS ".venv|venv|env|python_embeded|python_embedded"

enum { MOST_PROGRAMS = 64 };

static Target *new_target(Context *ctx, Target value) {
    Target *target = NEW(ctx, Target);
    *target = value;
    return target;
}

static const Target *python_target(Machine *machine, const char *path, TargetReason reason) {
    const Python *python = path ? python_at(machine, path_resolve(machine->ctx, machine->current_folder, path)) : NULL;
    if (!python) {
        return NULL;
    }
    return new_target(machine->ctx, (Target){.kind = TARGET_PYTHON,
                                             .path = python->prefix,
                                             .folder = python->prefix,
                                             .reason = reason,
                                             .platform = python->platform,
                                             .python = python});
}

const Target *project_environment(Machine *machine, const char *folder, TargetReason reason) {
    EACH (const char, path, machine_find(machine, folder, PROJECT_ENVIRONMENTS)) {
        const Target *target = machine_is_folder(machine, path) ? python_target(machine, path, reason) : NULL;
        if (target) {
            return target;
        }
    }
    return NULL;
}

// pyenv's shims are scripts, and without Store Python its alias only opens the Store.
static const Target *python_on_path(Machine *machine) {
    EACH (const char, folder, machine_search_path(machine, "PATH")) {
        EACH (const char, name,
              str_split(machine->ctx, machine->windows_folder ? "python.exe" : "python python3", " ")) {
            const char *path = path_join(machine->ctx, folder, name);
            const Target *target = machine_is_file(machine, path) ? python_target(machine, path, CHOSEN_ON_PATH) : NULL;
            if (target && target->python->version.count) {
                return target;
            }
        }
    }
    return NULL;
}

static const Target *default_target(Machine *machine) {
    Context *ctx = machine->ctx;
    const Target *target = python_target(machine, machine_variable(machine, "VIRTUAL_ENV"), CHOSEN_VIRTUAL_ENV);
    if (!target) {
        target = python_target(machine, machine_variable(machine, "CONDA_PREFIX"), CHOSEN_CONDA_PREFIX);
    }
    for (const char *folder = machine->current_folder, *below = NULL; !target && !path_equal(folder, below);
         folder = path_parent(ctx, folder)) {
        target = project_environment(machine, folder, CHOSEN_IN_PROJECT);
        below = folder;
    }
    if (!target) {
        target = python_on_path(machine);
    }
    return target ? target
                  : new_target(ctx, (Target){.reason = CHOSEN_FOR_LACK_OF_PYTHON, .platform = machine->platform});
}

static List programs_in(Machine *machine, const char *folder) {
    List programs = {0};
    EACH (const char, path, machine_find(machine, folder, machine->windows_folder ? "*.exe" : "*")) {
        const char *name = path_name(path);
        if (programs.count == MOST_PROGRAMS || str_match(name, "*.so|*.so.*|*.dll|unins*|cudnnctl*") ||
            !machine_is_file(machine, path)) {
            continue;
        }
        const Binary *binary = machine_binary(machine, path);
        if (binary->state == BINARY_WHOLE && !binary->is_library &&
            (binary->imports.count || binary->platform.system == SYSTEM_WINDOWS)) {
            list_add(machine->ctx, &programs, path);
        }
    }
    return programs;
}

static const Target *folder_target(Machine *machine, const char *path) {
    List programs = programs_in(machine, path);
    bool uses_own_libraries = machine_find(machine, path, "*.dll|*.so|*.so.*").count;
    const Target *environment =
        programs.count && uses_own_libraries ? NULL : project_environment(machine, path, CHOSEN_IN_NAMED_FOLDER);
    if (environment) {
        return environment;
    }
    Target *target = new_target(
        machine->ctx,
        (Target){.kind = TARGET_FOLDER,
                 .path = path,
                 .folder = path,
                 .reason = programs.count || uses_own_libraries ? CHOSEN_NAMED : CHOSEN_NAMED_WITHOUT_BINARIES,
                 .platform = machine->platform,
                 .programs = programs});
    // A 32-bit updater beside a 64-bit program does not make the folder 32-bit.
    for (size_t i = programs.count; i-- > 0;) {
        Platform platform = machine_binary(machine, list_at(programs, i))->platform;
        if (i + 1 == programs.count || !platform_equal(target->platform, machine->platform)) {
            target->platform = platform;
        }
    }
    return target;
}

// NULL when it is not a program or a library.
static const Target *file_target(Machine *machine, const char *path) {
    Context *ctx = machine->ctx;
    const Binary *binary = machine_binary(machine, path);
    if (binary->state == BINARY_FOREIGN && !str_match(path, "*.dll|*.exe|*.pyd|*.so|*.so.*")) {
        return NULL;
    }
    bool is_library = binary->state == BINARY_WHOLE ? binary->is_library : str_match(path, "*.dll|*.pyd|*.so|*.so.*");
    return new_target(ctx, (Target){.kind = is_library ? TARGET_LIBRARY : TARGET_PROGRAM,
                                    .path = path,
                                    .folder = path_parent(ctx, is_library || machine->windows_folder
                                                                   ? path
                                                                   : machine_real_path(machine, path)),
                                    .reason = CHOSEN_NAMED,
                                    .platform = binary->platform.arch ? binary->platform : machine->platform,
                                    .programs = list_of(ctx, is_library ? NULL : path)});
}

static const Python *environment_holding(Machine *machine, const char *path) {
    Context *ctx = machine->ctx;
    const char *folder = path;
    while (str_match(folder, "*site-packages*") && !path_equal(folder, path_parent(ctx, folder))) {
        folder = path_parent(ctx, folder);
    }
    if (folder == path) {
        return NULL;
    }
    // Lib\site-packages, or lib/python3.11/site-packages.
    return python_at(machine, path_parent(ctx, path_is_windows(path) ? folder : path_parent(ctx, folder)));
}

const Target *target_at(Machine *machine, const char *path) {
    FileKind kind = machine_stat(machine, path).kind;
    if (kind == FILE_ABSENT || kind == FILE_UNKNOWN) {
        return NULL;
    }
    const Target *target = python_target(machine, path, CHOSEN_NAMED);
    if (!target) {
        target = kind == FILE_FOLDER ? folder_target(machine, path) : file_target(machine, path);
    }
    if (!target) {
        return NULL;
    }

    Target *named = new_target(machine->ctx, *target);
    named->named_as = path;
    if (named->kind == TARGET_LIBRARY) {
        named->python = environment_holding(machine, path);
    }
    if (named->python) {
        named->folder = named->python->prefix;
    }
    return named;
}

const Target *target_find(Machine *machine, const char *typed, const char *path) {
    Context *ctx = machine->ctx;
    if (!path) {
        return default_target(machine);
    }
    if (machine_stat(machine, path).kind == FILE_ABSENT && !strpbrk(typed, "/\\")) {
        path = str_or(program_on_path(machine, typed), path);
    }
    const Target *target = target_at(machine, path);
    if (target) {
        return target;
    }

    FileKind kind = machine_stat(machine, path).kind;
    if (kind == FILE_ABSENT) {
        fail_because(ctx, CAUSE_NOT_FOUND, CANNOT_EXAMINE, path, _("there is no such file or folder"));
    } else if (kind == FILE_UNKNOWN) {
        fail_because(ctx, CAUSE_NO_PERMISSION, CANNOT_EXAMINE, path, _("it cannot be reached"));
    } else {
        fail(ctx, ERR_BAD_TARGET,
             _("name a program, a library, or a Python environment; for a script, the environment that runs it"),
             _("\"%s\" is not a program or a library"), path);
    }
    return NULL;
}

List toolkits_meant(Machine *machine, const char *wanted, const char *path) {
    Context *ctx = machine->ctx;
    const char *number = wanted + str_match(wanted, "v#*");
    bool is_version = str_equal(version_text(ctx, version_parse(number)), number);
    bool any = str_match(wanted, "auto");
    List meant = list_of(ctx, any ? NULL : toolkit_at(machine, path));
    if (!meant.count && str_match(path_name(path), "bin|lib|lib64|include")) {
        meant = list_of(ctx, toolkit_at(machine, path_parent(ctx, path)));
    }
    EACH (const Toolkit, toolkit, !meant.count && (any || is_version) ? survey_toolkits(machine) : (List){0}) {
        list_add(ctx, &meant,
                 any || version_agrees(toolkit->version, version_cut(version_parse(number), 2)) ? toolkit : NULL);
    }
    if (meant.count) {
        return meant;
    }
    const char *hint = _("`cudnnctl doctor` lists the toolkits; an environment or a program as the target needs none");
    if (any || is_version) {
        fail(ctx, ERR_NO_TOOLKIT, hint, _("no CUDA %s%stoolkit was found on this computer"), any ? "" : number,
             any ? "" : " ");
    } else {
        fail(ctx, ERR_NO_TOOLKIT, hint, _("\"%s\" is not a CUDA toolkit: it has no version file, nvcc or cudart"),
             path);
    }
    return meant;
}

const Target *target_of_toolkit(Context *ctx, const Toolkit *toolkit) {
    return new_target(ctx, (Target){.kind = TARGET_TOOLKIT,
                                    .path = toolkit->root,
                                    .folder = toolkit->root,
                                    .reason = CHOSEN_NAMED,
                                    .platform = toolkit->platform,
                                    .toolkit = toolkit,
                                    .first_folder = toolkit->library_folder});
}

const Target *target_of_stored(Context *ctx, const char *library_folder, Platform platform) {
    const char *folder = path_parent(ctx, library_folder);
    return new_target(ctx, (Target){.kind = TARGET_STORED,
                                    .path = folder,
                                    .folder = folder,
                                    .reason = CHOSEN_NAMED,
                                    .platform = platform,
                                    .first_folder = library_folder});
}

const char *target_kind_name(const Target *target) {
    static const char *const names[] = {
        "machine", "python", NC_("target", "program"), NC_("target", "library"), NC_("target", "folder"),
        "toolkit", "stored", NC_("target", "process")};
    return names[target->kind];
}

const char *target_reason_text(Context *ctx, const Target *target) {
    switch (target->reason) {
    case CHOSEN_NAMED:
        return _("you named it");
    case CHOSEN_NAMED_WITHOUT_BINARIES:
        return _("you named it; it has no program or library at its top");
    case CHOSEN_IN_NAMED_FOLDER:
        return _("the environment in the folder that you named");
    case CHOSEN_VIRTUAL_ENV:
        return _("the active environment (VIRTUAL_ENV)");
    case CHOSEN_CONDA_PREFIX:
        return _("the active environment (CONDA_PREFIX)");
    case CHOSEN_IN_PROJECT:
        return _("this project's environment");
    case CHOSEN_ON_PATH:
        return _("the Python on PATH");
    case CHOSEN_FOR_LACK_OF_PYTHON:
        return _("no Python environment was found");
    case CHOSEN_BY_LOG:
        return _("the log names it");
    case CHOSEN_BY_PROCESS_ID:
        break;
    }
    return str_format(ctx, _("process %d"), target->process_id);
}

const char *target_label(Context *ctx, const Target *target) {
    switch (target->kind) {
    case TARGET_MACHINE:
        return _("this computer");
    case TARGET_PYTHON:
        return str_format(ctx, "Python %s %s", str_or(version_text(ctx, target->python->version), "?"),
                          python_kind_name(target->python->kind));
    case TARGET_TOOLKIT:
        return str_format(ctx, _("CUDA %s toolkit"),
                          str_or(version_text(ctx, version_cut(target->toolkit->version, 2)), "?"));
    case TARGET_STORED:
        return _("stored copy");
    default:
        return C_("target", target_kind_name(target));
    }
}
