#include "core/os/failure.h"

#include <errno.h>

bool fail_because(Context *ctx, Cause cause, const char *action, const char *path, const char *reason) {
    static const struct {
        ErrorCode code;
        const char *hint;
    } causes[] = {
        [CAUSE_OTHER] = {ERR_IO_ERROR, N_("check the disk and the path, then run the command again")},
        [CAUSE_NOT_FOUND] = {ERR_NOT_FOUND, N_("check the path; put it in quotes if it has spaces")},
        [CAUSE_NO_PERMISSION] = {ERR_NO_PERMISSION,
                                 N_("check the folder's permissions; CUDNNCTL_HOME moves the store")},
        [CAUSE_DISK_FULL] = {ERR_DISK_FULL, N_("free some space, or set CUDNNCTL_HOME to a folder on another disk")},
        [CAUSE_IN_USE] = {ERR_FILE_IN_USE, N_("close the program that has it open, then run the command again")},
        [CAUSE_HELD_UP] = {ERR_FILE_IN_USE,
                           N_("let the virus scan finish, or close the program, then run the command again")},
    };
    return fail(ctx, causes[cause].code, _(causes[cause].hint), _("cannot %s \"%s\": %s"), _(action), path, reason);
}

void check_errno_for_memory(void) {
    if (errno == ENOMEM) {
        out_of_memory();
    }
}
