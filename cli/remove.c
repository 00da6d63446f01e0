#include "changes.h"
#include "sections.h"

void show_remove(Value result, Style style) {
    show_steps(STREAM_OUT, result, style.verbose);
    if (flag_of(result, "dry_run")) {
        show_ending(result);
    } else if (cudnnctl_member(result, "freed")) {
        print("Freed %s of downloads.\n", size_of(result, "freed").text);
    } else {
        print("Removed %s from the store, as change %s.\n", text_of(cudnnctl_member(result, "release"), "label"),
              text_of(result, "change"));
    }
}
