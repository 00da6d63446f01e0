#include "verify/children/subject.h"

const char *grade_name(Grade grade) {
    static const char *const names[] = {N_("passed"), N_("skipped"), N_("failed")};
    return names[grade];
}

static SubjectList subjects_in(const Survey *survey, const Prediction *prediction, int major) {
    Context *ctx = survey->machine->ctx;
    const char *own_folder = survey->target->first_folder;
    StringList seen = {0};
    SubjectList subjects = {0};
    EACH (const CudnnSet, set, prediction->sets) {
        const char *main_library = str_or(set->front->path, load_name(set->front));
        // A toolkit or a stored release is asked about its own copy, not about others on the search path.
        bool foreign = prediction->assumed && own_folder && !copy_in(survey->machine, own_folder, set->major);
        if (foreign || (major && set->major != major) || path_in(seen, main_library)) {
            continue;
        }

        Subject *subject = NEW(ctx, Subject);
        *subject = (Subject){survey, prediction, set};
        list_add(ctx, &seen, main_library);
        list_add(ctx, &subjects, subject);
    }
    return subjects;
}

// 0 when the target's folder holds no cuDNN.
static int newest_major_inside(const Survey *survey) {
    int newest = 0;
    EACH (const Copy, copy, survey->copies) {
        if (path_is_inside(copy->folder, survey->target->folder) && copy->major > newest) {
            newest = copy->major;
        }
    }
    return newest;
}

SubjectList find_subjects(const Survey *survey, int major) {
    SubjectList subjects = subjects_in(survey, list_at(predict_runs(survey), 0), major);
    if (subjects.count) {
        return subjects;
    }

    if (!major) {
        major = newest_major_inside(survey);
    }
    if (!major) {
        return (SubjectList){0};
    }
    return subjects_in(survey, predict_plain_load(survey, major), major);
}
