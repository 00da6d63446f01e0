// What explain prints.
#include "sections.h"

static size_t count_with_status(Value result, const char *status) {
    size_t count = 0;
    EACH_ITEM (cause, result, "causes") {
        count += text_is(cause, "status", status);
    }
    return count;
}

static void show_cause(Value cause, Tone tone, const char *label) {
    print_label(tone, label);
    print("%s", text_of(cause, "message"));
    print_to(STREAM_OUT, FAINT, " [%s]\n", text_of(cause, "code"));
    print(_("  fix: %s\n"), text_of(cause, "fix"));
}

// Only by their codes: the words of a cause state it as a fact, and its fix would be taken for advice.
static void show_ruled_out(Value result) {
    EACH_ITEM (cause, result, "causes") {
        if (text_is(cause, "status", "not-seen")) {
            // TRANSLATORS: %s is a finding's code
            print_to(STREAM_OUT, FAINT, _("checked, and not found here: %s\n"), text_of(cause, "code"));
        }
    }
}

void show_causes(Value result, Style style) {
    bool has_confirmed = false;
    EACH_ITEM (cause, result, "causes") {
        if (text_is(cause, "status", "confirmed")) {
            show_cause(cause, BAD, _("found here"));
            has_confirmed = true;
        } else if (text_is(cause, "status", "possible") && (!has_confirmed || style.verbose)) {
            show_cause(cause, CAUTION, _("possible"));
        }
    }
    if (has_confirmed && !style.verbose) {
        return;
    }

    if (count_of(result, "causes") && count_with_status(result, "not-seen") == count_of(result, "causes")) {
        print(_("The cause is not known. None of the usual causes of this message was found here.\n"));
    }
    show_ruled_out(result);
}

static void show_code(Value cause) {
    print(_("%s\n  symptom: %s\n  cause:   %s\n  fix:     %s\n"), text_of(cause, "code"), text_of(cause, "symptom"),
          text_of(cause, "message"), text_of(cause, "fix"));
}

void show_explain(Value result, Style style) {
    if (cudnnctl_member(result, "code")) {
        show_code(cudnnctl_item(cudnnctl_member(result, "causes"), 0));
        return;
    }

    if (cudnnctl_member(result, "target")) {
        show_target(result);
    }
    EACH_ITEM (status, result, "statuses") {
        print(_("The status number means %s.\n"), cudnnctl_text(status));
    }
    EACH_ITEM (sentence, result, "harmless") {
        print(_("harmless: %s\n"), cudnnctl_text(sentence));
    }

    if (flag_of(result, "guessed") && count_with_status(result, "possible") &&
        !count_with_status(result, "confirmed")) {
        print(_("cudnnctl does not know the cause from these words alone. These are common causes of such a "
                "message:\n"));
    }
    if (count_of(result, "causes")) {
        show_causes(result, style);
    } else if (count_of(result, "harmless")) {
        print(_("If the program fails, the cause is in another message, and cudnnctl recognises none in this text.\n"));
    } else if (flag_of(result, "about_gpu")) {
        print(_("This may be about the GPU, but cudnnctl does not know the cause from these words alone.\n"));
    } else {
        print(_("This does not look like an error from cuDNN or CUDA. `cudnnctl doctor` checks the set-up all the "
                "same.\n"));
    }
}
