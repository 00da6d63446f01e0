#include "changes.h"

void show_downloads(Value result) {
    EACH_ITEM (download, result, "downloads") {
        print("  %-8s %s", flag_of(download, "cached") ? _("reuse") : _("download"), text_of(download, "name"));
        if (cudnnctl_member(download, "size")) {
            print(" (%s)", size_of(download, "size").text);
        }
        print("\n");
    }
}

void show_ending(Value result) {
    if (flag_of(result, "dry_run")) {
        print(_("This was a dry run; nothing changed.\n"));
    } else if (text_or(result, "change", NULL)) {
        print(_("This is change %s; `cudnnctl undo` takes it back.\n"), text_of(result, "change"));
    } else {
        print(_("It was already so; nothing changed.\n"));
    }
}
