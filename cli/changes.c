#include "changes.h"

void show_downloads(Value result) {
    EACH_ITEM (download, result, "downloads") {
        print("  %-8s %s", phrase(flag_of(download, "cached") ? "reuse" : "download"), text_of(download, "name"));
        if (cudnnctl_member(download, "size")) {
            print(" (%s)", size_of(download, "size").text);
        }
        print("\n");
    }
}

void show_ending(Value result) {
    if (flag_of(result, "dry_run")) {
        print("This was a dry run; nothing changed.\n");
    } else if (text_or(result, "change", NULL)) {
        print("This is change %s; `cudnnctl undo` takes it back.\n", text_of(result, "change"));
    } else {
        print("It was already so; nothing changed.\n");
    }
}
