// Getting a release's files into one folder, such as a program's, with no others mixed in.
#include "places/plan/placements.h"

// The existing files that belong to the same set as the release's files of that role.
static StringList rivals_in(Context *ctx, int cudnn_major, Role role, const char *folder) {
    StringList names = {0};
    StringList rivals = {0};
    os_list(ctx, folder, &names);
    EACH (const char, name, names) {
        PartName part = part_name_parse(ctx, name);
        if (part.role == role && (role != ROLE_LIBRARY || part.version.part[0] == cudnn_major)) {
            list_add(ctx, &rivals, path_join(ctx, folder, name));
        }
    }
    return rivals;
}

static bool remove_except(Plan *plan, StringList paths, StringList kept) {
    EACH (const char, path, paths) {
        if (!path_in(kept, path) && !plan_removal(plan, path)) {
            return false;
        }
    }
    return true;
}

bool plan_clearing(Plan *plan, int cudnn_major, Role role, const char *folder) {
    return remove_except(plan, rivals_in(plan->ctx, cudnn_major, role, folder), (StringList){0});
}

bool plan_exclusive(Plan *plan, FileSet set, Role role, const char *folder, FolderOwner owner) {
    Context *ctx = plan->ctx;
    StringList rivals = rivals_in(ctx, set.build.cudnn.part[0], role, folder);
    StringList placed = {0};
    EACH (const PackageFile, file, set.files) {
        if (file->role != role) {
            continue;
        }
        const char *path = path_join(ctx, folder, path_name(file->relative));
        // Under the existing spelling, so that undo brings back the name with the bytes.
        EACH (const char, rival, rivals) {
            if (path_equal(rival, path)) {
                path = rival;
            }
        }
        list_add(ctx, &placed, path);
        if (!plan_stored_file(plan, path, file, owner)) {
            return false;
        }
    }
    return remove_except(plan, rivals, placed);
}

void plan_mark_placed(Plan *plan, PlaceKind kind, const Target *target, FileSet set, const char *library_folder) {
    Context *ctx = plan->ctx;
    plan_enter(plan, target);
    if (!set.release_id) {
        return;
    }

    const char *main_library = file_set_main_library(ctx, set, library_folder);
    Placement *placement = NEW(ctx, Placement);
    *placement = (Placement){
        .kind = kind, .folder = target->folder, .release = set.release_id, .front = main_library, .slot = main_library};
    list_add(ctx, &plan->change.placements, placement);
}

// Whether the program's own search path, or LD_LIBRARY_PATH, has its folder.
static bool searches_own_folder(Machine *machine, const char *file, const char *folder) {
    Context *ctx = machine->ctx;
    const Binary *binary = machine_binary(machine, file);
    const char *run_path = str_or(binary->runpath, str_or(binary->rpath, ""));
    StringList folders = machine_search_path(machine, "LD_LIBRARY_PATH");
    run_path = str_replace(ctx, str_replace(ctx, run_path, "${ORIGIN}", folder), "$ORIGIN", folder);
    list_add_all(ctx, &folders, machine_split_path(machine, str_or(run_path, NULL)));
    return path_in(folders, folder);
}

void note_program_search(Plan *plan, const Survey *survey, bool a_load_misses_it) {
    Context *ctx = plan->ctx;
    const Target *target = survey->target;
    const char *file = target->kind == TARGET_LIBRARY ? target->path : list_at(target->programs, 0);
    if (!file) {
        list_add(ctx, &plan->notes, _("no program was found in that folder"));
    }
    if (target->platform.system != SYSTEM_LINUX) {
        return;
    }
    if (!a_load_misses_it && searches_own_folder(survey->machine, file, target->folder)) {
        return;
    }

    const char *program = "PROGRAM";
    if (target->programs.count) {
        program = shell_quote(ctx, SYSTEM_LINUX, file);
    }
    plan->needs_search_path = true;
    list_add(ctx, &plan->notes,
             str_format(ctx,
                        _("Linux does not look beside a program, so start it with: "
                          "LD_LIBRARY_PATH=%s\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\" %s"),
                        shell_quote(ctx, SYSTEM_LINUX, target->folder), program));
}

bool plan_program(Plan *plan, const Survey *survey, const Release *release) {
    plan_mark_placed(plan, PLACE_PROGRAM, survey->target, release_files(release), survey->target->folder);
    note_program_search(plan, survey, false);
    return plan_exclusive(plan, release_files(release), ROLE_LIBRARY, survey->target->folder, OTHERS_FOLDER);
}
