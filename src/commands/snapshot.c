#include "diagnosis/machine/snapshot.h"

#include "diagnosis/report.h"
#include "journal/steps/change.h"

static const char *finding_codes(Context *ctx, const json_t *diagnosis) {
    List codes = {0};
    EACH (const json_t, finding, get_items(ctx, diagnosis, "findings")) {
        list_add(ctx, &codes, get_text(finding, "code"));
    }
    str_sort(codes);
    return str_join(ctx, codes, " ");
}

static bool replays_alike(Context *ctx, json_t *snapshot, const json_t *live) {
    const char *target;
    Machine *machine = snapshot_replay(ctx, snapshot, "", &target);
    const Survey *survey = survey_of_replay(machine, target);
    json_t *replayed = json_keep(ctx, json_object());
    if (survey) {
        put_diagnosis(replayed, survey);
    }
    ctx_take_error(ctx);
    return survey && !machine->unknown_answers && str_equal(finding_codes(ctx, live), finding_codes(ctx, replayed));
}

// Each name is hidden as widely as it can be without changing the diagnosis.
static json_t *anonymous_record(Operation *op, Machine *machine, const char *target, const json_t *live) {
    Context *ctx = op->ctx;
    List names = snapshot_private_names(machine);
    json_t *record = snapshot_record(machine, target, names);
    if (replays_alike(ctx, record, live)) {
        return record;
    }
    EACH (PrivateName, name, names) {
        name->hiding = HIDE_HOME_FOLDERS;
    }
    EACH (PrivateName, name, names) {
        name->hiding = HIDE_EVERYWHERE;
        while (name->hiding < HIDE_HOME_FOLDERS && !replays_alike(ctx, snapshot_record(machine, target, names), live)) {
            name->hiding++;
        }
        if (name->hiding == HIDE_HOME_FOLDERS) {
            add_note(
                op,
                str_format(
                    ctx,
                    _("\"%s\" is also a word that the diagnosis needs, so only home folders of that name were renamed"),
                    name->name));
        }
    }
    return snapshot_record(machine, target, names);
}

static bool snapshot(Operation *op) {
    Context *ctx = op->ctx;
    const char *typed = list_at(option_values(op, "argument"), 0);
    const char *file = typed_path(op, str_or(option(op, "output"), NULL));
    if (!file) {
        return fail(ctx, ERR_USAGE, _("for example: cudnnctl snapshot -o mine.json"),
                    _("the file to write is missing"));
    }
    const Survey *survey = open_survey(op, typed, true);
    if (!survey) {
        return false;
    }
    json_t *live = json_keep(ctx, json_object());
    put_diagnosis(live, survey);
    const char *target = typed ? survey->target->named_as : NULL;
    json_t *record = anonymous_record(op, survey->machine, target, live);
    const char *earlier = read_text(ctx, file, 256);
    if (os_stat(ctx, file).size && !str_after(earlier, "cudnnctl snapshot") &&
        !confirm(op, new_question(op, str_format(ctx, _("Replace \"%s\", which is not a snapshot?"), file)),
                 (Error){ERR_NEEDS_CONFIRMATION, str_format(ctx, _("\"%s\" exists, and is not a snapshot"), file),
                         _("choose another name, or add --yes to replace it")})) {
        return false;
    }
    put_text(op->result, "path", file);
    put(op->result, "target", json_incref(json_object_get(live, "target")));
    return change_write_report(ctx, file, json_print(ctx, record));
}

cudnnctl_result *cudnnctl_snapshot(const cudnnctl_request *request) {
    return operation_run(request, "snapshot", snapshot);
}
