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
    if (!path) {
        return NULL;
    }

    const Python *python = python_at(machine, path_resolve(machine->ctx, machine->current_folder, path));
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
        if (!machine_is_folder(machine, path)) {
            continue;
        }
        const Target *target = python_target(machine, path, reason);
        if (target) {
            return target;
        }
    }
    return NULL;
}

// pyenv's shims are scripts, and without Store Python its alias only opens the Store.
static const Target *python_on_path(Machine *machine) {
    StringList names = str_split(machine->ctx, machine->windows_folder ? "python.exe" : "python python3", " ");
    EACH (const char, folder, machine_search_path(machine, "PATH")) {
        EACH (const char, name, names) {
            const char *path = path_join(machine->ctx, folder, name);
            if (!machine_is_file(machine, path)) {
                continue;
            }
            const Target *target = python_target(machine, path, CHOSEN_ON_PATH);
            if (target && target->python->version.count) {
                return target;
            }
        }
    }
    return NULL;
}

// The environment of the current folder, or of the nearest parent that has one.
static const Target *nearest_project_environment(Machine *machine) {
    const char *folder = machine->current_folder;
    const char *below = NULL;
    while (!path_equal(folder, below)) {
        const Target *target = project_environment(machine, folder, CHOSEN_IN_PROJECT);
        if (target) {
            return target;
        }
        below = folder;
        folder = path_parent(machine->ctx, folder);
    }
    return NULL;
}

static const Target *default_target(Machine *machine) {
    const Target *target = python_target(machine, machine_variable(machine, "VIRTUAL_ENV"), CHOSEN_VIRTUAL_ENV);
    if (!target) {
        target = python_target(machine, machine_variable(machine, "CONDA_PREFIX"), CHOSEN_CONDA_PREFIX);
    }
    if (!target) {
        target = nearest_project_environment(machine);
    }
    if (!target) {
        target = python_on_path(machine);
    }

    if (!target) {
        target = new_target(machine->ctx, (Target){.reason = CHOSEN_FOR_LACK_OF_PYTHON, .platform = machine->platform});
    }
    return target;
}

static StringList programs_in(Machine *machine, const char *folder) {
    StringList programs = {0};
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

// A 32-bit updater beside a 64-bit program does not make the folder 32-bit.
static Platform platform_of_programs(Machine *machine, StringList programs) {
    if (!programs.count) {
        return machine->platform;
    }

    EACH (const char, program, programs) {
        if (platform_equal(machine_binary(machine, program)->platform, machine->platform)) {
            return machine->platform;
        }
    }
    return machine_binary(machine, list_at(programs, 0))->platform;
}

static const Target *folder_target(Machine *machine, const char *path) {
    StringList programs = programs_in(machine, path);
    bool has_libraries = machine_find(machine, path, "*.dll|*.so|*.so.*").count > 0;

    // A program with libraries beside it is meant itself, even if the folder has an environment too.
    if (!programs.count || !has_libraries) {
        const Target *environment = project_environment(machine, path, CHOSEN_IN_NAMED_FOLDER);
        if (environment) {
            return environment;
        }
    }

    TargetReason reason = programs.count || has_libraries ? CHOSEN_NAMED : CHOSEN_NAMED_WITHOUT_BINARIES;
    return new_target(machine->ctx, (Target){.kind = TARGET_FOLDER,
                                             .path = path,
                                             .folder = path,
                                             .reason = reason,
                                             .platform = platform_of_programs(machine, programs),
                                             .programs = programs});
}

// NULL when it is not a program or a library.
static const Target *file_target(Machine *machine, const char *path) {
    Context *ctx = machine->ctx;
    const Binary *binary = machine_binary(machine, path);
    if (binary->state == BINARY_FOREIGN && !str_match(path, "*.dll|*.exe|*.pyd|*.so|*.so.*")) {
        return NULL;
    }

    bool is_library = binary->is_library;
    if (binary->state != BINARY_WHOLE) {
        is_library = str_match(path, "*.dll|*.pyd|*.so|*.so.*");
    }

    Target target = {.kind = is_library ? TARGET_LIBRARY : TARGET_PROGRAM,
                     .path = path,
                     .folder = path_parent(ctx, path),
                     .reason = CHOSEN_NAMED,
                     .platform = binary->platform.arch ? binary->platform : machine->platform};
    if (!is_library) {
        target.programs = str_list(ctx, path);
        // On Linux, a program's $ORIGIN is where its link leads.
        if (!machine->windows_folder) {
            target.folder = path_parent(ctx, machine_real_path(machine, path));
        }
    }
    return new_target(ctx, target);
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
    if (!path_is_windows(path)) {
        folder = path_parent(ctx, folder);
    }
    return python_at(machine, path_parent(ctx, folder));
}

const Target *target_at(Machine *machine, const char *path) {
    FileKind kind = machine_stat(machine, path).kind;
    if (kind == FILE_ABSENT || kind == FILE_UNKNOWN) {
        return NULL;
    }

    const Target *target = python_target(machine, path, CHOSEN_NAMED);
    if (!target && kind == FILE_FOLDER) {
        target = folder_target(machine, path);
    } else if (!target) {
        target = file_target(machine, path);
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

// The toolkit at `path`, or the one whose bin, lib or include folder that is. NULL when there is none.
static const Toolkit *toolkit_named(Machine *machine, const char *path) {
    const Toolkit *toolkit = toolkit_at(machine, path);
    if (!toolkit && str_match(path_name(path), "bin|lib|lib64|include")) {
        return toolkit_at(machine, path_parent(machine->ctx, path));
    }
    return toolkit;
}

static ToolkitList toolkits_of_version(Machine *machine, Version version) {
    ToolkitList toolkits = {0};
    EACH (const Toolkit, toolkit, survey_toolkits(machine)) {
        if (version_agrees(toolkit->version, version_cut(version, 2))) {
            list_add(machine->ctx, &toolkits, toolkit);
        }
    }
    return toolkits;
}

ToolkitList toolkits_meant(Machine *machine, const char *wanted, const char *path) {
    Context *ctx = machine->ctx;
    const char *hint = _("`cudnnctl doctor` lists the toolkits; an environment or a program as the target needs none");
    if (str_match(wanted, "auto")) {
        ToolkitList all = survey_toolkits(machine);
        if (!all.count) {
            fail(ctx, ERR_NO_TOOLKIT, hint, _("no CUDA toolkit was found on this computer"));
        }
        return all;
    }

    const Toolkit *named = toolkit_named(machine, path);
    if (named) {
        return list_of(ToolkitList, ctx, named);
    }

    const char *number = str_match(wanted, "v#*") ? wanted + 1 : wanted;
    Version version = version_parse(number);
    if (!str_equal(version_text(ctx, version), number)) {
        fail(ctx, ERR_NO_TOOLKIT, hint, _("\"%s\" is not a CUDA toolkit: it has no version file, nvcc or cudart"),
             path);
        return (ToolkitList){0};
    }

    ToolkitList meant = toolkits_of_version(machine, version);
    if (!meant.count) {
        fail(ctx, ERR_NO_TOOLKIT, hint, _("no CUDA %s toolkit was found on this computer"), number);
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
