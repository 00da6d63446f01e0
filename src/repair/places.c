// Where a target looks, and whose files it may be given.
#include "repair/repairs.h"

const char *own_folder_searched(const Survey *survey, const Load *load) {
    const Target *target = survey->target;
    if (target->python || target->toolkit || !target->folder) {
        return NULL;
    }
    EACH (const Place, place, load ? load_origin(load)->places : (List){0}) {
        if (path_is_inside(place->folder, target->folder) && !str_equal(place->rule, "current folder")) {
            return place->folder;
        }
    }
    return target->platform.system == SYSTEM_WINDOWS ? target->folder : NULL;
}

bool is_fit_file(const Survey *survey, const char *path) {
    const Binary *binary = machine_is_file(survey->machine, path) ? machine_binary(survey->machine, path) : NULL;
    return binary && binary->state == BINARY_WHOLE && platform_equal(binary->platform, survey->target->platform);
}

int nearness_to_target(const Survey *survey, const char *path) {
    if (str_after(path, HOOK_PACKAGE) || path_is_inside(path, machine_store(survey->machine)) ||
        str_after(path, "/stubs")) {
        return 0;
    }
    return path_is_inside(path, survey->target->folder) || str_match(path, "*-packages*") ? 2 : 1;
}
