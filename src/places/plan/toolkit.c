// Merging a release into a CUDA toolkit.
#include "places/plan/placements.h"

static bool clear_other_folder(Plan *plan, FileSet set, Role role, const char *folder, const char *chosen) {
    Context *ctx = plan->ctx;
    if (path_equal(os_real_path(ctx, folder), os_real_path(ctx, chosen))) {
        return true;
    }
    return plan_clearing(plan, set.build.cudnn.part[0], role, folder);
}

static bool has_role(FileSet set, Role role) {
    EACH (const PackageFile, file, set.files) {
        if (file->role == role) {
            return true;
        }
    }
    return false;
}

static void note_how_programs_find(Plan *plan, const Survey *survey, const char *folder) {
    Machine *machine = survey->machine;
    Context *ctx = plan->ctx;
    System system = survey->target->platform.system;
    StringList cached = machine_cached_libraries(machine, "libcu*", survey->target->platform.arch);
    const char *real = machine_real_path(machine, folder);
    EACH (const char, entry, machine_search_path(machine, library_variable(system))) {
        if (path_equal(machine_real_path(machine, entry), real)) {
            return;
        }
    }
    EACH (const char, library, cached) {
        if (path_equal(machine_real_path(machine, path_parent(ctx, library)), real)) {
            list_add(ctx, &plan->notes,
                     _("programs find this toolkit through ld.so.cache; bring that up to date with: sudo ldconfig"));
            return;
        }
    }
    list_add(ctx, &plan->notes,
             str_format(ctx, _("programs will find it only once \"%s\" is on %s"), folder, library_variable(system)));
}

bool plan_toolkit(Plan *plan, const Survey *survey, FileSet set) {
    Context *ctx = plan->ctx;
    const Toolkit *toolkit = survey->target->toolkit;
    if (!plan_exclusive(plan, set, ROLE_LIBRARY, toolkit->library_folder, OTHERS_FOLDER) ||
        !plan_exclusive(plan, set, ROLE_HEADER, toolkit->include_folder, OTHERS_FOLDER) ||
        !plan_exclusive(plan, set, ROLE_LINKER_INPUT, toolkit->linker_folder, OTHERS_FOLDER)) {
        return false;
    }

    // Copying an archive by hand leaves its own layout, which is not always the toolkit's.
    const char *layouts = set.build.platform.system == SYSTEM_WINDOWS ? "bin bin/x64 lib" : "lib lib64";
    EACH (const char, relative, str_split(ctx, layouts, " ")) {
        const char *folder = path_join(ctx, toolkit->root, relative);
        if (!clear_other_folder(plan, set, ROLE_LIBRARY, folder, toolkit->library_folder) ||
            !clear_other_folder(plan, set, ROLE_LINKER_INPUT, folder, toolkit->linker_folder)) {
            return false;
        }
    }

    if (!has_role(set, ROLE_HEADER)) {
        list_add(ctx, &plan->notes,
                 _("this archive has no headers, so programs can run with it but not be built against it; NVIDIA's zip "
                   "has them"));
    } else if (!has_role(set, ROLE_LINKER_INPUT)) {
        list_add(ctx, &plan->notes,
                 _("this archive has no import libraries, so programs can run with it but not be built against it; "
                   "NVIDIA's zip has them"));
    }
    note_how_programs_find(plan, survey, toolkit->library_folder);
    plan_mark_placed(plan, PLACE_TOOLKIT, survey->target, set, toolkit->library_folder);
    return true;
}
