#include "core/os/input.h"
#include "core/os/process.h"

#include <errno.h>
#include <unistd.h>

enum { CLIPBOARD_SECONDS = 20 };

// Pages that are never written cost nothing.
Bytes os_read_input(Context *ctx, size_t limit) {
    unsigned char *data = ctx_alloc(ctx, limit + 1);
    size_t used = 0;
    for (ssize_t count = 1; used < limit && (count > 0 || (count < 0 && errno == EINTR));) {
        count = read(STDIN_FILENO, data + used, limit - used);
        used += count > 0 ? (size_t)count : 0;
    }
    return (Bytes){data, used};
}

const char *os_clipboard_text(Context *ctx) {
    static const char *const readers[] = {"wl-paste --no-newline", "xclip -selection clipboard -o",
                                          "xsel --clipboard --output",
                                          "powershell.exe -NoProfile -Command Get-Clipboard"};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        Command command = {.arguments = str_split(ctx, str_format(ctx, "/usr/bin/env %s", readers[i]), " "),
                           .time_limit = CLIPBOARD_SECONDS};
        ChildResult result;
        Error ignored;
        if (os_try_run(ctx, &command, &result, &ignored) && result.ending == CHILD_EXITED && !result.status) {
            return result.output;
        }
    }
    fail(ctx, ERR_NO_CLIPBOARD, _("install wl-clipboard or xclip, or run `cudnnctl explain` and paste there"),
         _("the clipboard cannot be read"));
    return NULL;
}
