#include "os/access.h"

#include "os/failure.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool os_can_write(Context *ctx, const char *folder) {
    (void)ctx;
    return faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0;
}

uint64_t os_free_space(Context *ctx, const char *folder) {
    (void)ctx;
    struct statvfs volume;
    return statvfs(folder, &volume) == 0 && volume.f_blocks ? (uint64_t)volume.f_bavail * volume.f_frsize : UINT64_MAX;
}

bool os_same_volume(Context *ctx, const char *a, const char *b) {
    (void)ctx;
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev;
}

// Files are replaced by renaming, which a running program does not notice.
const char *os_file_holder(Context *ctx, const char *path) {
    (void)ctx;
    (void)path;
    return NULL;
}

static void unlock(void *descriptor) {
    close(*(int *)descriptor);
}

LockOutcome os_try_lock(Context *ctx, const char *folder) {
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int locked = descriptor < 0 ? -1 : flock(descriptor, LOCK_EX | LOCK_NB);
    if (locked != 0 && descriptor >= 0 && errno != EWOULDBLOCK) {
        // NFS locks only files that are open for writing, so there a lock file has to stay.
        close(descriptor);
        descriptor = open(path_join(ctx, folder, ".cudnnctl-lock"), O_RDWR | O_CREAT | O_CLOEXEC, MODE_DATA);
        locked = descriptor < 0 ? -1 : flock(descriptor, LOCK_EX | LOCK_NB);
    }
    if (locked == 0) {
        int *held = NEW(ctx, int);
        *held = descriptor;
        ctx_defer(ctx, unlock, held);
        return LOCK_TAKEN;
    }
    bool busy = errno == EWOULDBLOCK || fail_system(ctx, "lock", folder);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return busy ? LOCK_BUSY : LOCK_FAILED;
}

bool os_make_admin_folder(Context *ctx, const char *path) {
    // sudo hands on the user's umask, and what is installed for everyone must be readable by everyone.
    umask(022);
    struct stat status;
    if (!make_folders(ctx, path)) {
        return false;
    }
    if (lstat(path, &status) != 0) {
        return fail_system(ctx, "examine", path);
    }
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022)) ||
           fail(ctx, "unsafe-journal", "remove that folder, or give it to root alone",
                "\"%s\" can be changed by other users, so its journal cannot be trusted", path);
}

bool os_is_administrator(void) {
    return geteuid() == 0;
}
