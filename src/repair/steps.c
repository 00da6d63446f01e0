// Repairs as the steps of one plan.
#include "core/catalog/libraries.h"
#include "core/os/access.h"
#include "core/os/digest.h"
#include "core/os/registry.h"
#include "diagnosis/rules/path_faults.h"
#include "diagnosis/survey/stored_path.h"
#include "places/plan/placements.h"
#include "places/plan/search_path.h"
#include "repair/repairs.h"

// A copy on the disk, in the form that placements take.
static bool files_of_copy(const Survey *survey, const Copy *copy, FileSet *set) {
    Context *ctx = survey->machine->ctx;
    *set = (FileSet){.build = {.cudnn = copy->version, .cuda = copy->cuda, .platform = survey->target->platform}};
    EACH (const char, path, copy->paths) {
        PackageFile *file = file_on_disk(ctx, path);
        file->size = os_stat(ctx, path).size;
        file->sha256 = hash_file(ctx, path);
        if (!file->sha256) {
            return false;
        }
        list_add(ctx, &set->files, file);
    }
    return true;
}

static bool plan_cudnn_in_folders(Plan *plan, const Survey *survey, const CudnnRepair *repair, FileSet set) {
    Context *ctx = plan->ctx;
    const char *front = part_file_name(ctx, set.build.platform.system, FRONT_PART, repair->set->major);
    if (!plan_exclusive(plan, set, ROLE_LIBRARY, repair->parts_folder, false)) {
        return false;
    }
    plan_mark_placed(plan, PLACE_PROGRAM, survey->target, set, repair->parts_folder);
    note_program_search(plan, survey, !own_folder_searched(survey, repair->set->front));
    // A plug-in's imports are looked for beside it, and cuDNN's parts beside the program.
    return path_equal(repair->front_folder, repair->parts_folder) ||
           plan_copy(plan, repair->front_folder, file_named(set.files, front));
}

static bool plan_cudnn(Plan *plan, const Survey *survey, const CudnnRepair *repair) {
    Context *ctx = plan->ctx;
    if (survey->target->python) {
        return (!repair->outranks_bundled || plan_override(plan, survey->target->python, repair->set->major)) &&
               (repair->copy ? plan_python_reference(plan, survey, repair->copy)
                             : plan_python_set(plan, survey, repair->release));
    }
    FileSet set;
    if (!repair->copy) {
        set = release_files(repair->release);
    } else if (!files_of_copy(survey, repair->copy, &set)) {
        return false;
    }
    if (!repair->toolkit) {
        return plan_cudnn_in_folders(plan, survey, repair, set);
    }
    Survey of_toolkit = *survey;
    of_toolkit.target = target_of_toolkit(ctx, repair->toolkit);
    return plan_toolkit(plan, &of_toolkit, set);
}

// From the store, a library comes with its links and with the rest of its archive's libraries of that stem.
static List files_of(Context *ctx, const LibraryRepair *repair) {
    List files = list_of(ctx, repair->path ? file_on_disk(ctx, repair->path) : NULL);
    EACH (const PackageFile, file, repair->release ? repair->release->files : (List){0}) {
        const char *stem = cuda_component(repair->name);
        list_add(ctx, &files,
                 file->role == ROLE_LIBRARY &&
                         str_match(cuda_component(path_name(file->relative)), str_format(ctx, "%s|%s-*", stem, stem))
                     ? file
                     : NULL);
    }
    return files;
}

static bool plan_libraries(Plan *plan, const Survey *survey, List libraries, int major) {
    Context *ctx = plan->ctx;
    const Target *target = survey->target;
    List files = {0};
    List marked = {0};
    bool one_is_missed = false;
    EACH (const LibraryRepair, repair, libraries) {
        const char *folder = target->python ? hook_set_folder(ctx, target->python, str_format(ctx, "cuda%d", major))
                                            : str_or(repair->folder, target->folder);
        List own = repair->cuda.part[0] == major ? files_of(ctx, repair) : (List){0};
        EACH (const PackageFile, file, target->python ? (List){0} : own) {
            plan_enter(plan, target);
            if (!plan_copy(plan, folder, file)) {
                return false;
            }
        }
        if (own.count && repair->release && !list_has(marked, repair->release)) {
            FileSet placed = {repair->release->build, own, repair->release->id};
            plan_mark_placed(plan, target->python ? PLACE_PYTHON : PLACE_PROGRAM, target, placed, folder);
            list_add(ctx, &marked, repair->release);
        }
        one_is_missed |= own.count && !repair->folder && !repair->optional;
        list_add_all(ctx, &files, own);
    }
    if (files.count && !target->python) {
        note_program_search(plan, survey, one_is_missed);
    }
    return !files.count || !target->python || plan_python_cuda(plan, survey, (Version){1, {major}}, files);
}

// Only a file with the very bytes of the longer-named one becomes a link to it.
static bool plan_links(Plan *plan, Machine *machine, const char *folder) {
    Context *ctx = plan->ctx;
    if (!os_can_write(ctx, folder)) {
        return true;
    }

    EACH (const char, path, machine_find(machine, folder, "libcudnn*.so|libcudnn*.so.#")) {
        const char *real = list_last(machine_find(machine, folder, str_format(ctx, "%s.#*", path_name(path))));
        if (!real || machine_link_target(machine, path) || machine_link_target(machine, real)) {
            continue;
        }
        const char *hash = hash_file(ctx, path);
        const char *real_hash = hash_file(ctx, real);
        if (!hash || !real_hash) {
            return false;
        }
        if (str_equal(hash, real_hash) &&
            !plan_stored_file(plan, path, &(PackageFile){.link = path_name(real)}, false)) {
            return false;
        }
    }
    return true;
}

static bool plan_stored_path(Plan *plan, const Repairs *repairs, const char *key) {
    PathEdit edit = {0};
    bool any = false;
    EACH (const PathFault, fault, repairs->path_faults) {
        bool dropped = fault->fault == ENTRY_DEAD ||
                       (fault->fault == ENTRY_REPEATED && !str_equal(key, MACHINE_VARIABLES) &&
                        path_in(stored_folders(repairs->survey->machine, MACHINE_VARIABLES), fault->folder));
        List *folders = fault->fault == ENTRY_REPEATED ? &edit.only_once : &edit.in_front;
        if (str_equal(path_owner_key(fault->owner), key)) {
            path_add_once(plan->ctx, dropped ? &edit.dropped : folders, fault->folder);
            any = true;
        }
    }
    return !any || plan_path_edit(plan, repairs->survey->machine, key, edit);
}

bool repairs_plan(Plan *plan, const Repairs *repairs) {
    const Survey *survey = repairs->survey;
    List majors = {0};
    EACH (const LibraryRepair, repair, repairs->libraries) {
        const char *major = str_format(plan->ctx, "%d", repair->cuda.part[0]);
        if ((repair->release && !plan_storing(plan, repair->release)) ||
            (!str_in(majors, major) && !plan_libraries(plan, survey, repairs->libraries, repair->cuda.part[0]))) {
            return false;
        }
        list_add(plan->ctx, &majors, major);
    }
    EACH (const CudnnRepair, repair, repairs->cudnn) {
        if ((repair->release && !plan_storing(plan, repair->release)) ||
            ((repair->copy || repair->release) && !plan_cudnn(plan, survey, repair))) {
            return false;
        }
    }
    EACH (const char, folder, repairs->flattened) {
        if (!plan_links(plan, survey->machine, folder)) {
            return false;
        }
    }
    for (size_t i = 0; i < repairs->link_paths.count; i++) {
        plan_enter(plan, survey->target);
        if (!plan_stored_file(plan, repairs->link_paths.items[i],
                              &(PackageFile){.link = repairs->link_targets.items[i]}, false)) {
            return false;
        }
    }
    return plan_stored_path(plan, repairs, MACHINE_VARIABLES) && plan_stored_path(plan, repairs, USER_VARIABLES);
}
