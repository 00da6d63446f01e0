#include "verify/children/subject.h"

const char *grade_name(Grade grade) {
    static const char *const names[] = {N_("passed"), N_("skipped"), N_("failed")};
    return names[grade];
}

static List subjects_in(const Survey *survey, const Prediction *prediction, int major) {
    Context *ctx = survey->machine->ctx;
    const char *own_folder = survey->target->first_folder;
    List fronts = {0};
    List subjects = {0};
    EACH (const CudnnSet, set, prediction->sets) {
        const char *front = str_or(set->front->path, load_name(set->front));
        // A toolkit or a stored release is asked about its own copy, not about others on the search path.
        bool foreign = prediction->assumed && own_folder && !copy_in(survey->machine, own_folder, set->major);
        if (foreign || (major && set->major != major) || path_in(fronts, front)) {
            continue;
        }
        Subject *subject = NEW(ctx, Subject);
        *subject = (Subject){survey, prediction, set};
        list_add(ctx, &fronts, front);
        list_add(ctx, &subjects, subject);
    }
    return subjects;
}

List find_subjects(const Survey *survey, int major) {
    List subjects = subjects_in(survey, list_at(predict_runs(survey), 0), major);
    if (subjects.count) {
        return subjects;
    }
    EACH (const Copy, copy, major ? (List){0} : survey->copies) {
        if (path_is_inside(copy->folder, survey->target->folder) && copy->major > major) {
            major = copy->major;
        }
    }
    return major ? subjects_in(survey, predict_plain_load(survey, major), major) : subjects;
}
