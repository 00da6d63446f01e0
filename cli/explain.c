#include "sections.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_PASTE = 4 * 1024 * 1024 };

// Logs have single blank lines in them, so it takes two to end a paste.
void ask_for_log(cudnnctl_request *request) {
    char *text = calloc(1, LONGEST_PASTE);
    if (!text) {
        exit_out_of_memory(false);
    }
    size_t used = 0;
    print_to(STREAM_ERROR, PLAIN, _("Paste the error message, then press Enter on two empty lines:\n"));
    for (int blanks = 0; blanks < 2 && used + 1 < LONGEST_PASTE && console_read_line(text + used, LONGEST_PASTE - used);
         used += strlen(text + used)) {
        blanks = text[used + strspn(text + used, " \r\n")] ? 0 : blanks + 1;
    }
    cudnnctl_set_text(request, "text", text);
    free(text);
}

void show_explain(Value result, Style style) {
    if (!count_of(result, "causes")) {
        print(_("This does not look like an error from cuDNN or CUDA. `cudnnctl doctor` checks the set-up all the "
                "same.\n"));
        return;
    }
    if (cudnnctl_member(result, "code")) {
        Value cause = cudnnctl_item(cudnnctl_member(result, "causes"), 0);
        print(_("%s\n  symptom: %s\n  cause:   %s\n  fix:     %s\n"), text_of(cause, "code"), text_of(cause, "symptom"),
              text_of(cause, "message"), text_of(cause, "fix"));
        return;
    }
    if (cudnnctl_member(result, "target")) {
        show_target(result);
    }
    EACH_ITEM (status, result, "statuses") {
        print(_("The status number means %s.\n"), cudnnctl_text(status));
    }
    bool confirmed = false;
    EACH_ITEM (cause, result, "causes") {
        bool is_true = text_is(cause, "status", "confirmed");
        confirmed |= is_true;
        if (is_true || !confirmed || style.verbose) {
            const char *otherwise = text_is(cause, "status", "possible") ? _("possible") : _("not seen here");
            print_to(STREAM_OUT, is_true ? BAD : CAUTION, "%s: ", is_true ? _("true here") : otherwise);
            print("%s", text_of(cause, "message"));
            print_to(STREAM_OUT, FAINT, " [%s]\n", text_of(cause, "code"));
            print(_("  fix: %s\n"), text_of(cause, "fix"));
        }
    }
}
