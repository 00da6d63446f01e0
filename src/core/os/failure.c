#include "core/os/failure.h"

#include <errno.h>

bool fail_because(Context *ctx, Cause cause, const char *action, const char *path, const char *reason) {
    static const struct {
        const char *code, *hint;
    } causes[] = {
        [CAUSE_OTHER] = {"io-error", N_("check the disk and the path, then run the command again")},
        [CAUSE_NOT_FOUND] = {"not-found", N_("check the path; put it in quotes if it has spaces")},
        [CAUSE_NO_PERMISSION] = {"no-permission", N_("check the folder's permissions; CUDNNCTL_HOME moves the store")},
        [CAUSE_DISK_FULL] = {"disk-full", N_("free some space, or set CUDNNCTL_HOME to a folder on another disk")},
        [CAUSE_IN_USE] = {"file-in-use", N_("close the program that has it open, then run the command again")},
        [CAUSE_HELD_UP] = {"file-in-use",
                           N_("let the virus scan finish, or close the program, then run the command again")},
    };
    return fail(ctx, causes[cause].code, _(causes[cause].hint), _("cannot %s \"%s\": %s"), _(action), path, reason);
}

void check_errno_for_memory(void) {
    if (errno == ENOMEM) {
        out_of_memory();
    }
}
