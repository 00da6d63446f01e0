#include "workflow/describe.h"

#include "os/folders.h"
#include "os/system.h"

json_t *describe_target(Context *ctx, const Target *target) {
    json_t *object = json_object();
    put_text(object, "kind", target_kind_name(target));
    put_text(object, "label", target_label(ctx, target));
    put_text(object, "path", target->path);
    put_text(object, "reason", target_reason_text(ctx, target));
    put_text(object, "platform", platform_name(target->platform));
    if (target->python) {
        json_t *python = put(object, "python", json_object());
        put_text(python, "kind", python_kind_name(target->python->kind));
        put_version(ctx, python, "version", target->python->version);
        put_text(python, "interpreter", target->python->interpreter);
    }
    return object;
}

json_t *describe_findings(List findings) {
    json_t *array = json_array();
    EACH (const Finding, finding, findings) {
        json_t *object = append_object(array);
        put_text(object, "code", code_name(finding->code));
        put_text(object, "severity", severity_name(finding->severity));
        put_text(object, "message", finding->message);
        put(object, "paths", json_texts(finding->paths));
        put_text(object, "fix", finding->fix);
    }
    return array;
}

json_t *describe_release(Context *ctx, const Release *release) {
    json_t *object = json_object();
    put_text(object, "id", release->id);
    put_text(object, "product", release->is_cuda ? "cuda" : "cudnn");
    put_text(object, "label", release_label(ctx, release));
    put_version(ctx, object, "cudnn", release->cudnn);
    put_version(ctx, object, "cuda", release->cuda);
    put_text(object, "platform", platform_name(release->platform));
    put_text(object, "path", release->folder);
    put_number(object, "size", release->size);
    put_text(object, "verdict", release->verdict);
    put_text(object, "sha256", release->source_sha256);
    return object;
}

json_t *describe_steps(List steps, bool backwards) {
    json_t *array = json_array();
    EACH (const Step, step, steps) {
        if (step_is_folder(step) || step_is_receipt(step)) {
            continue;
        }
        json_t *object = append_object(array);
        put_text(object, "action", step_action(step, backwards));
        put_text(object, "path", step->path);
    }
    return array;
}

json_t *describe_change(Context *ctx, const Change *outline) {
    Context *scratch = ctx_child(ctx);
    const Change *change = journal_read_steps(scratch, outline);
    json_t *object = json_object();
    put_text(object, "id", change->id);
    put_text(object, "time", change->time ? os_time_text(ctx, change->time) : NULL);
    put_text(object, "state", change_state_name(change->state));
    put_text(object, "summary", recorded_text(change->summary));
    put_text(object, "target", change->target);
    put_number(object, "backup_size", size_of_trees(scratch, list_of(scratch, journal_backup_folder(scratch, change))));
    put(object, "steps", describe_steps(change->steps, false));
    ctx_release(scratch);
    return object;
}
