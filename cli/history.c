#include "sections.h"

void show_history(Value result, Style style) {
    if (!count_of(result, "changes")) {
        print(_("cudnnctl has changed nothing yet.\n"));
    }
    EACH_ITEM (change, result, "changes") {
        print("%4s  %s  %-8s %s", text_of(change, "id"), text_or(change, "time", ""), _(text_of(change, "state")),
              text_of(change, "summary"));
        if (cudnnctl_number(cudnnctl_member(change, "backup_size"))) {
            print_to(STREAM_OUT, FAINT, _(" (keeps %s for undo)"), size_of(change, "backup_size").text);
        }
        print("\n");
        if (style.verbose) {
            show_steps(STREAM_OUT, change, true);
        }
    }
}
