#include "core/os/win/retry.h"

#include "core/os/access.h"
#include "core/os/failure.h"
#include "core/os/file.h"
#include "core/os/system.h"
#include "core/os/win/wide.h"

enum { FIRST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 250, MOMENT_MS = 2500, SCAN_SECONDS = 30 };

static void pause_for_longer(unsigned *waited_ms) {
    unsigned pause = *waited_ms < LONGEST_PAUSE_MS ? *waited_ms + FIRST_PAUSE_MS : LONGEST_PAUSE_MS;
    os_sleep(pause);
    *waited_ms += pause;
}

bool retry_opening(unsigned *waited_ms) {
    if (GetLastError() != ERROR_SHARING_VIOLATION || *waited_ms >= MOMENT_MS) {
        return false;
    }
    pause_for_longer(waited_ms);
    return true;
}

static bool may_delete(Context *ctx, const char *path) {
    HANDLE handle = CreateFileW(widen_path(ctx, path), DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (handle == INVALID_HANDLE_VALUE) {
        return GetLastError() != ERROR_ACCESS_DENIED;
    }
    CloseHandle(handle);
    return true;
}

static bool may_change(Context *ctx, const char *path) {
    return may_delete(ctx, path) && os_can_write(ctx, path_parent(ctx, path));
}

static bool has_rights(Context *ctx, const Attempt *attempt) {
    if (!attempt->destination) {
        return may_change(ctx, attempt->path);
    }
    // Nobody can rename over a folder or a read-only file.
    DWORD replaced = GetFileAttributesW(widen_path(ctx, attempt->destination));
    if (replaced != INVALID_FILE_ATTRIBUTES && replaced & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) {
        return false;
    }
    return may_change(ctx, attempt->path) && may_change(ctx, attempt->destination);
}

// A deleted file keeps its name, and cannot be looked at, until its last reader closes it.
static bool has_only_deleted_files(Context *ctx, const char *folder) {
    StringList names = {0};
    if (!os_list(ctx, folder, &names)) {
        return false;
    }
    EACH (const char, name, names) {
        if (os_lstat(ctx, path_join(ctx, folder, name)).kind != FILE_UNKNOWN) {
            return false;
        }
    }
    return true;
}

static bool is_held_up(Context *ctx, const Attempt *attempt, DWORD error) {
    switch (error) {
    case ERROR_SHARING_VIOLATION:
        return true;
    case ERROR_ACCESS_DENIED:
        // Windows also says this of a folder with an open file in it, and of an open file that is to be replaced.
        // The rights are not judged at once, since a name that is just being deleted seems to grant none.
        return attempt->waited_ms < MOMENT_MS || has_rights(ctx, attempt);
    case ERROR_DIR_NOT_EMPTY:
        return has_only_deleted_files(ctx, attempt->path);
    default:
        return false;
    }
}

bool retry_attempt(Context *ctx, Attempt *attempt) {
    DWORD error = GetLastError();
    if (!is_held_up(ctx, attempt, error)) {
        SetLastError(error);
        attempt->error = system_error(ctx, attempt->sentence, attempt->path);
        return false;
    }

    if (attempt->waited_ms >= MOMENT_MS) {
        // Ctrl-C ends this wait in a roll-back too, which the next command then completes.
        bool is_unwanted = ctx->interrupted && *ctx->interrupted;
        if (is_unwanted || attempt->waited_ms >= SCAN_SECONDS * 1000) {
            attempt->error = error_because(ctx, CAUSE_HELD_UP, attempt->sentence, attempt->path,
                                           _("another program, such as a virus scanner, keeps a file open"));
            return false;
        }
        if (!attempt->announced) {
            attempt->announced = true;
            ctx_notice(
                ctx,
                str_format(
                    ctx,
                    _("waiting up to %d seconds for another program, such as a virus scanner, to let go of \"%s\""),
                    SCAN_SECONDS, attempt->path));
        }
    }
    pause_for_longer(&attempt->waited_ms);
    return true;
}
