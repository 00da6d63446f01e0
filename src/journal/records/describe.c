#include "journal/records/describe.h"

#include "core/os/folders.h"
#include "core/os/system.h"

json_t *describe_steps(StepList steps, Direction direction) {
    json_t *array = json_array();
    EACH (const Step, step, steps) {
        if (step_is_folder(step) || step_is_receipt(step)) {
            continue;
        }
        json_t *object = append_object(array);
        put_text(object, "action", step_action(step, direction));
        put_text(object, "path", step->path);
    }
    return array;
}

json_t *describe_change(Context *ctx, const Change *outline) {
    Context *scratch = ctx_child(ctx);
    const Change *change = journal_read_steps(scratch, outline);
    const char *time = NULL;
    if (change->time) {
        time = os_time_text(ctx, change->time);
    }

    json_t *object = json_object();
    put_text(object, "id", change->id);
    put_text(object, "time", time);
    put_text(object, "state", change_state_name(change->state));
    put_text(object, "summary", recorded_text(change->summary));
    put_text(object, "target", change->target);
    put_number(object, "backup_size",
               size_of_trees(scratch, str_list(scratch, journal_backup_folder(scratch, change))));
    put(object, "steps", describe_steps(change->steps, FORWARDS));
    ctx_release(scratch);
    return object;
}
