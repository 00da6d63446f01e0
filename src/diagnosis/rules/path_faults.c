#include "diagnosis/rules/path_faults.h"

#include "core/os/registry.h"
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/stored_path.h"

static void add_fault(Context *ctx, PathFaultList *faults, PathFault value) {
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
    if (!root) {
        return NULL;
    }
    return toolkit_at(machine, stored_entry_folder(machine, root));
}

// cudnnctl's own entries are not among them.
static bool is_cuda_entry(const char *folder) {
    return str_match(folder, "*\\cuda|*\\cuda\\*|*\\cuda-#*|*\\cuda#*|*\\cudnn*") &&
           !str_after(folder, "\\cudnnctl\\bin") && !str_starts_fold(path_name(folder), "cudnnctl");
}

const char *path_owner_key(PathOwner owner) {
    return owner == PATH_OF_USER ? USER_VARIABLES : MACHINE_VARIABLES;
}

static void judge_entries(const Survey *survey, PathOwner owner, StringList *seen, PathFaultList *faults) {
    Machine *machine = survey->machine;
    Context *ctx = machine->ctx;
    const Toolkit *named = stored_toolkit(survey);
    StringList entries = str_fields(ctx, stored_value(machine, path_owner_key(owner), "Path"), ';');
    bool follows_other_toolkit = false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *folder = stored_entry_folder(machine, entries.items[i]);
        if (!is_cuda_entry(folder)) {
            continue;
        }
        bool is_named = named && path_is_inside(folder, named->root);
        if (is_dead(machine, folder)) {
            add_fault(ctx, faults, (PathFault){ENTRY_DEAD, owner, folder});
        } else if (path_in(*seen, folder)) {
            add_fault(ctx, faults, (PathFault){ENTRY_REPEATED, owner, folder});
        } else if (is_named && follows_other_toolkit && str_match(folder, "*\\bin|*\\bin\\*")) {
            add_fault(ctx, faults, (PathFault){ENTRY_TOO_LATE, owner, folder});
        }
        follows_other_toolkit |= !is_named && toolkit_at(machine, path_parent(ctx, folder));
        list_add(ctx, seen, folder);
    }
}

// The toolkit that CUDA_PATH names has to be reached. With none named, any one will do, and else the newest is added.
static void find_missing_toolkit(const Survey *survey, const Toolkit *named, StringList reached,
                                 PathFaultList *faults) {
    Context *ctx = survey->machine->ctx;
    ToolkitList candidates = survey->toolkits;
    if (named) {
        candidates = list_of(ToolkitList, ctx, named);
    }

    EACH (const Toolkit, candidate, candidates) {
        if (path_in(reached, candidate->library_folder)) {
            return;
        }
    }

    const Toolkit *toolkit = list_last(candidates);
    if (!toolkit) {
        return;
    }

    const char *bin = path_join(ctx, toolkit->root, "bin");
    if (toolkit->version.part[0] >= 13 && !path_in(reached, bin)) {
        add_fault(ctx, faults, (PathFault){ENTRY_MISSING, PATH_OF_USER, bin});
    }

    add_fault(ctx, faults, (PathFault){ENTRY_MISSING, PATH_OF_USER, toolkit->library_folder});
}

// NVIDIA's cuDNN installer leaves an entry above the DLLs, or none.
static void find_missing_cudnn(const Survey *survey, const Toolkit *named, StringList reached, PathFaultList *faults) {
    Context *ctx = survey->machine->ctx;
    const Toolkit *toolkit = named;
    if (!toolkit) {
        toolkit = list_last(survey->toolkits);
    }

    const Copy *unreached = NULL;
    EACH (const Copy, copy, survey->copies) {
        if (path_in(reached, copy->folder)) {
            return;
        }
        bool is_meant =
            str_match(copy->folder, "*\\NVIDIA\\CUDNN\\v#*") || path_in(reached, path_parent(ctx, copy->folder));
        bool is_for_other_cuda = toolkit && version_conflicts(version_cut(copy->cuda, 1), toolkit->version);
        if (is_meant && !copy->missing.count && !is_for_other_cuda) {
            unreached = copy;
        }
    }

    if (unreached) {
        add_fault(ctx, faults, (PathFault){ENTRY_MISSING, PATH_OF_USER, unreached->folder});
    }
}

PathFaultList find_path_faults(const Survey *survey) {
    Machine *machine = survey->machine;
    PathFaultList faults = {0};
    if (!machine->windows_folder) {
        return faults;
    }

    StringList seen = {0};
    judge_entries(survey, PATH_OF_MACHINE, &seen, &faults);
    judge_entries(survey, PATH_OF_USER, &seen, &faults);

    StringList reached = stored_path(machine);
    list_add_all(machine->ctx, &reached, machine_search_path(machine, "PATH"));
    const Toolkit *named = stored_toolkit(survey);
    find_missing_toolkit(survey, named, reached, &faults);
    find_missing_cudnn(survey, named, reached, &faults);
    return faults;
}
