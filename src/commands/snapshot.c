#include "diagnosis/anonymous.h"
#include "diagnosis/report.h"
#include "journal/steps/change.h"

// An earlier snapshot, or an empty file, is replaced without asking.
static bool may_replace(Operation *op, const char *file) {
    Context *ctx = op->ctx;
    if (!os_stat(ctx, file).size || str_after(read_text(ctx, file, 256), "cudnnctl snapshot")) {
        return true;
    }
    json_t *question = new_question(op, str_format(ctx, _("Replace \"%s\", which is not a snapshot?"), file));
    return confirm(op, question,
                   (Error){ERR_NEEDS_CONFIRMATION, str_format(ctx, _("\"%s\" exists, and is not a snapshot"), file),
                           _("choose another name, or add --yes to replace it")});
}

static bool snapshot(Operation *op) {
    Context *ctx = op->ctx;
    const char *typed = list_at(option_values(op, "argument"), 0);
    const char *file = typed_path(op, str_or(option(op, "output"), NULL));
    if (!file) {
        return fail(ctx, ERR_USAGE, _("for example: cudnnctl snapshot -o mine.json"),
                    _("the file to write is missing"));
    }

    const Survey *survey = open_survey(op, typed, SURVEY_WITH_DRIVER);
    if (!survey) {
        return false;
    }

    AnonymousSnapshot taken = take_anonymous_snapshot(survey, typed ? survey->target->named_as : NULL);
    EACH (const char, name, taken.kept_names) {
        const char *note = str_format(
            ctx, _("\"%s\" is also a word that the diagnosis needs, so only home folders of that name were renamed"),
            name);
        add_note(op, note);
    }

    if (!may_replace(op, file)) {
        return false;
    }

    put_text(op->result, "path", file);
    put(op->result, "target", describe_target(ctx, survey->target));
    return change_write_report(ctx, file, json_print(ctx, taken.record));
}

cudnnctl_result *cudnnctl_snapshot(const cudnnctl_request *request) {
    return operation_run(request, "snapshot", snapshot);
}
