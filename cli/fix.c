#include "changes.h"
#include "sections.h"

void show_fix(Value result, Style style) {
    show_target(result);
    EACH_ITEM (repair, result, "repairs") {
        print("- %s\n", cudnnctl_text(repair));
    }
    show_downloads(result);
    show_steps(STREAM_OUT, result, style.verbose);
    show_layers(result, style.verbose);
    if (count_of(result, "repairs")) {
        show_ending(result);
    } else if (has_error(result)) {
        print(_("Nothing changed: cudnnctl cannot take the step above for you.\n"));
    } else {
        print(_("There is nothing that cudnnctl can repair; nothing changed.\n"));
    }
}
