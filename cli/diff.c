#include "commands.h"

enum { MOST_FILES_NAMED = 4 };

void show_diff(Value result, Style style) {
    if (!count_of(result, "differences")) {
        print(_("The %zu snapshots agree on system, driver, GPUs, frameworks, libraries, toolkits and findings.\n"),
              count_of(result, "files"));
    }
    EACH_ITEM (difference, result, "differences") {
        print("%s\n", text_of(difference, "subject"));
        EACH_ITEM (group, difference, "values") {
            size_t named = 0;
            print("  %-24s", text_or(group, "value", _("none")));
            EACH_ITEM (file, group, "files") {
                if (style.verbose || named < MOST_FILES_NAMED) {
                    print_to(STREAM_OUT, FAINT, "%s %s", named ? "," : "", cudnnctl_text(file));
                }
                named++;
            }
            if (!style.verbose && named > MOST_FILES_NAMED) {
                print_to(STREAM_OUT, FAINT, _(" and %zu more"), named - MOST_FILES_NAMED);
            }
            print("\n");
        }
    }
}
