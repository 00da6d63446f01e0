#include "diagnosis/rules/path_faults.h"

#include "core/os/registry.h"
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/stored_path.h"

static void add_fault(Context *ctx, List *faults, PathFault value) {
    PathFault *fault = NEW(ctx, PathFault);
    *fault = value;
    list_add(ctx, faults, fault);
}

// A drive that is not plugged in, or a share that is not reached, may come back.
static bool is_dead(Machine *machine, const char *folder) {
    return folder[1] == ':' && machine_is_folder(machine, str_slice(machine->ctx, folder, 3)) &&
           machine_stat(machine, folder).kind == FILE_ABSENT;
}

static const Toolkit *stored_toolkit(const Survey *survey) {
    Machine *machine = survey->machine;
    const char *root = str_or(stored_value(machine, USER_VARIABLES, "CUDA_PATH"),
                              stored_value(machine, MACHINE_VARIABLES, "CUDA_PATH"));
    return root ? toolkit_at(machine, stored_entry_folder(machine, root)) : NULL;
}

static void judge_entries(const Survey *survey, const char *key, List *seen, List *faults) {
    Machine *machine = survey->machine;
    Context *ctx = machine->ctx;
    const Toolkit *named = stored_toolkit(survey);
    List entries = str_fields(ctx, stored_value(machine, key, "Path"), ';');
    bool follows_other_toolkit = false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *folder = stored_entry_folder(machine, entries.items[i]);
        if (!str_match(folder, "*\\cuda|*\\cuda\\*|*\\cuda-#*|*\\cuda#*|*\\cudnn*") ||
            str_after(folder, "\\cudnnctl\\bin") || str_starts_fold(path_name(folder), "cudnnctl")) {
            continue;
        }
        bool is_named = named && path_is_inside(folder, named->root);
        if (is_dead(machine, folder)) {
            add_fault(ctx, faults, (PathFault){ENTRY_DEAD, key, folder});
        } else if (path_in(*seen, folder)) {
            add_fault(ctx, faults, (PathFault){ENTRY_REPEATED, key, folder});
        } else if (is_named && follows_other_toolkit && str_match(folder, "*\\bin|*\\bin\\*")) {
            add_fault(ctx, faults, (PathFault){ENTRY_TOO_LATE, key, folder});
        }
        follows_other_toolkit |= !is_named && toolkit_at(machine, path_parent(ctx, folder));
        list_add(ctx, seen, folder);
    }
}

static void find_missing(const Survey *survey, List *faults) {
    Machine *machine = survey->machine;
    Context *ctx = machine->ctx;
    List reached = stored_path(machine);
    list_add_all(ctx, &reached, machine_search_path(machine, "PATH"));
    const Toolkit *toolkit = stored_toolkit(survey);
    bool any_reached = false;
    EACH (const Toolkit, other, toolkit ? list_of(ctx, toolkit) : survey->toolkits) {
        any_reached |= path_in(reached, other->library_folder);
    }
    toolkit = toolkit ? toolkit : list_last(survey->toolkits);
    EACH (const char, folder,
          toolkit && !any_reached
              ? list_with(ctx, list_of(ctx, toolkit->library_folder), 0,
                          toolkit->version.part[0] >= 13 ? path_join(ctx, toolkit->root, "bin") : NULL)
              : (List){0}) {
        if (!path_in(reached, folder)) {
            add_fault(ctx, faults, (PathFault){ENTRY_MISSING, USER_VARIABLES, folder});
        }
    }
    // NVIDIA's cuDNN installer leaves an entry above the DLLs, or none.
    const Copy *unreached = NULL;
    EACH (const Copy, copy, survey->copies) {
        if (path_in(reached, copy->folder)) {
            return;
        }
        bool is_meant =
            str_match(copy->folder, "*\\NVIDIA\\CUDNN\\v#*") || path_in(reached, path_parent(ctx, copy->folder));
        unreached = is_meant && !copy->missing.count &&
                            !(toolkit && version_conflicts(version_cut(copy->cuda, 1), toolkit->version))
                        ? copy
                        : unreached;
    }
    if (unreached) {
        add_fault(ctx, faults, (PathFault){ENTRY_MISSING, USER_VARIABLES, unreached->folder});
    }
}

List find_path_faults(const Survey *survey) {
    List faults = {0};
    List seen = {0};
    if (survey->machine->windows_folder) {
        judge_entries(survey, MACHINE_VARIABLES, &seen, &faults);
        judge_entries(survey, USER_VARIABLES, &seen, &faults);
        find_missing(survey, &faults);
    }
    return faults;
}
