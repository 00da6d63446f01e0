#include "probe/child.h"

#include <string.h>

static void *open_library(Context *ctx, const char *name) {
    const char *problem;
    void *library = os_library_open(ctx, name, &problem);
    if (!library) {
        child_say(ctx, "failed", problem);
    }
    return library;
}

void child_check_load(Context *ctx, List instructions) {
    void *front = NULL;
    EACH (const char, instruction, instructions) {
        const char *subject = str_or(str_after(instruction, "="), "");
        child_say(ctx, "step", instruction);
        if (str_match(instruction, "front=*|native-front=*")) {
            front = open_library(ctx, subject);
            if (!front) {
                return;
            }
        } else if (str_match(instruction, "open=*|try=*")) {
            open_library(ctx, subject);
        } else if (str_starts(instruction, "call=")) {
            unsigned (*function)(void) = front ? (unsigned (*)(void))os_library_function(front, subject) : NULL;
            child_say(ctx, "result", function ? str_format(ctx, "%u", function()) : "absent");
        } else if (str_starts(instruction, "where=")) {
            child_say(ctx, "result", str_or(os_library_path(ctx, subject), ""));
        } else if (str_starts(instruction, "prefer=")) {
            os_library_prefer(ctx, subject);
        }
    }
}
