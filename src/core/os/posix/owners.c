#include "core/os/owners.h"
#include "core/os/folders.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

Writers os_writers(Context *ctx, const char *path, bool above) {
    (void)ctx;
    struct stat status;
    if (stat(path, &status) != 0) {
        return errno == ENOENT ? WRITERS_ADMINISTRATORS : WRITERS_OTHERS;
    }
    bool is_shared =
        status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid != 0 && status.st_gid != status.st_uid);
    if (is_shared && !(above && status.st_mode & S_ISVTX)) {
        return WRITERS_OTHERS;
    }
    if (status.st_uid == 0) {
        return WRITERS_ADMINISTRATORS;
    }
    return status.st_uid == geteuid() ? WRITERS_THIS_USER : WRITERS_ITS_OWNER;
}

static void restore_umask(void *mask) {
    umask(*(mode_t *)mask);
}

bool os_make_guarded_folder(Context *ctx, const char *path, bool for_this_user) {
    // sudo hands on the user's umask, and what is installed for everyone must be readable by everyone.
    if (!for_this_user) {
        mode_t *earlier = NEW(ctx, mode_t);
        ctx_defer(ctx, restore_umask, earlier);
        *earlier = umask(022);
    }
    return make_folders(ctx, path);
}

bool os_is_administrator(void) {
    return geteuid() == 0;
}
