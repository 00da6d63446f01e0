#include "places/elevation.h"

#include "core/os/owners.h"
#include "core/os/process.h"
#include "core/os/system.h"
#include "diagnosis/report.h"

enum { FINGERPRINT_DIGITS = 32 };

static StringList elevated_arguments(Operation *op, StringList arguments) {
    StringList whole = str_list(op->ctx, operation_machine(op)->helper);
    if (!whole.count) {
        whole = str_list(op->ctx, "cudnnctl");
    }
    list_add_all(op->ctx, &whole, arguments);
    list_add(op->ctx, &whole, "--machine-journal");
    list_add(op->ctx, &whole, "--yes");
    return whole;
}

static const char *elevated_command(Operation *op, StringList arguments) {
    System system = os_platform().system;
    StringList words = {0};
    if (system != SYSTEM_WINDOWS) {
        list_add(op->ctx, &words, "sudo");
    }
    EACH (const char, argument, elevated_arguments(op, arguments)) {
        list_add(op->ctx, &words, shell_quote(op->ctx, system, argument));
    }
    return str_join(op->ctx, words, " ");
}

StringList from_store_arguments(Context *ctx, const Home *home, const Release *release) {
    StringList arguments = str_list(ctx, "--from-store");
    list_add(ctx, &arguments, home->folder);
    list_add(ctx, &arguments, "--fingerprint");
    list_add(ctx, &arguments, str_slice(ctx, release_fingerprint(ctx, release), FINGERPRINT_DIGITS));
    return arguments;
}

// `line` may be NULL.
static const char *with_line(Context *ctx, const char *text, const char *line) {
    if (!line) {
        return text;
    }
    return str_format(ctx, "%s\n%s", text, line);
}

static const char *how_to_run_by_hand(Context *ctx, const char *before, const char *command) {
    const char *lines = str_format(ctx, "  %s", command);
    if (before) {
        lines = str_format(ctx, "  %s\n%s", before, lines);
    }

    if (os_platform().system == SYSTEM_WINDOWS) {
        return str_format(ctx, _("run, in a terminal that was started as administrator:\n%s"), lines);
    }
    return str_format(ctx, _("run:\n%s"), lines);
}

bool offer_elevation(Operation *op, const char *folder, StringList arguments, const char *before,
                     const char *alternative) {
    Context *ctx = op->ctx;
    const char *command = elevated_command(op, arguments);
    put_text(op->result, "elevated_command", command);

    if (can_ask(op) && !option(op, "dry-run")) {
        const char *note =
            str_format(ctx, _("no permission to write to \"%s\": that needs administrator rights. The step is:\n  %s"),
                       folder, command);
        json_t *question = new_question(op, _("Run that step as administrator?"));
        put(question, "notes", json_texts(str_list(ctx, with_line(ctx, note, alternative))));
        if (option(op, "yes") || ask_user(op, question) == 0) {
            return true;
        }
    }
    return fail(ctx, ERR_NO_PERMISSION, with_line(ctx, how_to_run_by_hand(ctx, before, command), alternative),
                _("no permission to write to \"%s\": that needs administrator rights"), folder);
}

static bool fail_elevated(Operation *op, StringList arguments, const ChildResult *child) {
    Context *ctx = op->ctx;
    const json_t *report = json_parse(ctx, child->output);
    EACH (const char, note, get_texts(ctx, report, "notes")) {
        add_note(op, note);
    }
    if (get_flag(report, "changed")) {
        set_changed(op, true);
    }
    EACH (const Change, change, journal_outlines(ctx, &machine_home(ctx)->journal)) {
        op->left_unsettled |= change_is_unsettled(change);
    }

    const char *by_hand =
        str_format(ctx, _("to see why, run it yourself as administrator: %s"), elevated_command(op, arguments));
    json_t *error = json_object_get(report, "error");
    if (!get_text(error, "code") || !get_text(error, "message")) {
        return fail(ctx, ERR_ELEVATION_FAILED, by_hand,
                    _("the step that needs administrator rights ended with status %u"), (unsigned)child->status);
    }
    put(op->result, "elevated_error", json_incref(error));
    return fail(ctx, ERR_ELEVATION_FAILED, str_or(get_text(error, "hint"), by_hand),
                _("the step that needs administrator rights failed (%s): %s"), get_text(error, "code"),
                get_text(error, "message"));
}

bool run_elevated(Operation *op, StringList arguments) {
    Context *ctx = op->ctx;
    StringList command = elevated_arguments(op, arguments);
    list_add(ctx, &command, "--json");
    const Language *language = current_language();
    list_add(ctx, &command, str_format(ctx, "--lang=%s", language ? language->name : "en"));

    ChildResult child;
    if (!os_run_elevated(ctx, command, &child)) {
        return false;
    }
    if (child.status) {
        return fail_elevated(op, arguments, &child);
    }
    set_changed(op, true);
    return true;
}

const Change *put_elevated_change(Operation *op) {
    const Change *made = list_last(journal_outlines(op->ctx, &machine_home(op->ctx)->journal));
    put_text(op->result, "change", made ? made->id : NULL);
    return made;
}
