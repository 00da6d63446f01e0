// Getting a release's files into one folder, with no others mixed in.
#include "places/plan/placements.h"

// The existing files that belong to the same set as the release's files of that role.
static List rivals_in(Context *ctx, int cudnn_major, Role role, const char *folder) {
    List names = {0};
    List rivals = {0};
    os_list(ctx, folder, &names);
    EACH (const char, name, names) {
        PartName part = part_name_parse(ctx, name);
        if (part.role == role && (role != ROLE_LIBRARY || part.version.part[0] == cudnn_major)) {
            list_add(ctx, &rivals, path_join(ctx, folder, name));
        }
    }
    return rivals;
}

static bool remove_except(Plan *plan, List paths, List kept) {
    EACH (const char, path, paths) {
        if (!path_in(kept, path) && !plan_removal(plan, path)) {
            return false;
        }
    }
    return true;
}

bool plan_clearing(Plan *plan, int cudnn_major, Role role, const char *folder) {
    return remove_except(plan, rivals_in(plan->ctx, cudnn_major, role, folder), (List){0});
}

bool plan_exclusive(Plan *plan, FileSet set, Role role, const char *folder, bool in_own_folder) {
    Context *ctx = plan->ctx;
    List rivals = rivals_in(ctx, set.build.cudnn.part[0], role, folder);
    List placed = {0};
    EACH (const PackageFile, file, set.files) {
        if (file->role != role) {
            continue;
        }
        const char *path = path_join(ctx, folder, path_name(file->relative));
        // Under the existing spelling, so that undo brings back the name with the bytes.
        EACH (const char, rival, rivals) {
            path = path_equal(rival, path) ? rival : path;
        }
        list_add(ctx, &placed, path);
        if (!plan_stored_file(plan, path, file, in_own_folder)) {
            return false;
        }
    }
    return remove_except(plan, rivals, placed);
}

void plan_mark_placed(Plan *plan, PlaceKind kind, const Target *target, FileSet set, const char *library_folder) {
    Context *ctx = plan->ctx;
    const char *front = file_set_main_library(ctx, set, library_folder);
    Placement *placement = NEW(ctx, Placement);
    *placement = (Placement){kind, target->folder, set.release_id, front, front};
    plan_enter(plan, target);
    list_add(ctx, &plan->change.placements, set.release_id ? placement : NULL);
}
