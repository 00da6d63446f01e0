#include "changes.h"

#include <string.h>

void show_downloads(Value result) {
    EACH_ITEM (download, result, "downloads") {
        print("  %-8s %s", flag_of(download, "cached") ? "reuse" : "download", text_of(download, "name"));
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

void write_verbatim(const char *text) {
    if (console_is_terminal(STREAM_OUT)) {
        for (size_t length; *text; text += length + strspn(text + length, "\r\n")) {
            length = strcspn(text, "\r\n");
            print("%.*s\n", (int)length, text);
        }
    } else {
        console_write(STREAM_OUT, text, strlen(text));
    }
}
