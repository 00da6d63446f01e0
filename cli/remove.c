// remove, unuse and clean.
#include "changes.h"
#include "sections.h"

void show_remove(Value result, Style style) {
    show_steps(STREAM_OUT, result, style.verbose);
    if (flag_of(result, "dry_run")) {
        show_ending(result);
    } else if (cudnnctl_member(result, "freed")) {
        print(_("Freed %s of downloads.\n"), size_of(result, "freed").text);
    } else {
        print(_("Removed %s from the store, as change %s.\n"), text_of(cudnnctl_member(result, "release"), "label"),
              text_of(result, "change"));
    }
}

void show_unuse(Value result, Style style) {
    show_steps(STREAM_OUT, result, style.verbose || flag_of(result, "dry_run"));
    if (flag_of(result, "dry_run") || text_or(result, "change", NULL)) {
        show_ending(result);
    } else {
        print(_("There was nothing to take out; nothing changed.\n"));
    }
}

void show_clean(Value result, Style style) {
    (void)style;
    EACH_ITEM (item, result, "items") {
        print("  %s\n", text_of(item, "label"));
    }
    if (!count_of(result, "items")) {
        print(_("There is nothing to free.\n"));
    } else if (flag_of(result, "dry_run")) {
        print(_("Deleting these would free %s.\n"), size_of(result, "freed").text);
        show_ending(result);
    } else {
        print(_("Deleted these, which freed %s.\n"), size_of(result, "freed").text);
    }
}
