#include "diagnosis/loader/models.h"

static void prepend(Context *ctx, List *list, const char *first) {
    List joined = list_of(ctx, first);
    list_add_all(ctx, &joined, *list);
    *list = joined;
}

static const Load *run_load(Process *process, const Action *action) {
    Load *load = process->launch->platform.system == SYSTEM_WINDOWS ? windows_load(process, action)
                                                                    : glibc_load(process, action);
    if (action->preparation) {
        return load;
    }
    if (action->fallback && load->outcome == LOAD_NOT_FOUND) {
        load->replaced = true;
        return load;
    }
    // A damaged file stays worth reporting, even if another is then taken.
    if (action->fallback) {
        process->last->replaced = process->last->outcome != LOAD_BAD_FILE;
    }
    process->last = load;
    return load;
}

const Load *process_run(Process *process, const Action *action) {
    Context *ctx = process->machine->ctx;
    if (action->fallback && (!process->last || process->last->outcome == LOAD_DONE)) {
        return NULL;
    }
    switch (action->kind) {
    case ACTION_LOAD:
        return run_load(process, action);
    case ACTION_ADD_FOLDER:
        // Windows leaves their order open; Wine tries the newest first.
        prepend(ctx, &process->added_folders, action->subject);
        break;
    case ACTION_SET_DLL_FOLDER:
        process->dll_folder = action->subject;
        break;
    case ACTION_DEFAULT_FLAGS:
        process->default_flags = action->flags;
        break;
    case ACTION_PREPEND_PATH:
        // glibc reads LD_LIBRARY_PATH once, at start.
        if (process->launch->platform.system == SYSTEM_WINDOWS) {
            prepend(ctx, &process->search_path, action->subject);
        }
        break;
    }
    return NULL;
}

static void load_program(Process *process, const char *program) {
    Action *action = NEW(process->machine->ctx, Action);
    *action = (Action){.subject = program, .flags = OPEN_GLOBAL, .by = BY_FILE, .by_name = path_name(program)};
    process_run(process, action);
}

Process *process_start(Machine *machine, const Launch *launch) {
    Context *ctx = machine->ctx;
    Process *process = NEW(ctx, Process);
    *process = (Process){.machine = machine, .launch = launch};
    list_add_all(ctx, &process->search_path, launch->first_folders);
    list_add_all(ctx, &process->search_path, machine_search_path(machine, library_variable(launch->platform.system)));
    if (launch->program) {
        load_program(process, launch->program);
    }
    return process;
}

void process_run_delayed(Process *process) {
    for (; process->delayed_upto < process->modules.count; process->delayed_upto++) {
        if (process->launch->platform.system == SYSTEM_WINDOWS) {
            windows_load_delayed(process, list_at(process->modules, process->delayed_upto));
        }
    }
}
