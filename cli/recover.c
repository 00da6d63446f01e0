#include "commands.h"

void show_recover(Value result, Style style) {
    (void)style;
    EACH_ITEM (change, result, "unsettled") {
        print_to(STREAM_OUT, CAUTION, _("Change %s is not settled: %s\n"), text_of(change, "id"),
                 text_of(change, "summary"));
    }
    if (!count_of(result, "unsettled") && !flag_of(result, "changed")) {
        print(_("No change was interrupted.\n"));
    }
}
