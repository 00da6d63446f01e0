#include "journal/records/trust.h"

static bool fail_untrusted(Context *ctx, const char *path) {
    return fail(ctx, ERR_UNSAFE_JOURNAL,
                _("run this as that user, without administrator rights; or take away the others' right to write there; "
                  "or set CUDNNCTL_HOME to a folder of your own"),
                _("another user could have written \"%s\", so it cannot be trusted"), path);
}

bool check_writers(Context *ctx, const char *path, Writers allowed) {
    if (os_writers(ctx, path, false) > allowed) {
        return fail_untrusted(ctx, path);
    }
    return true;
}

bool check_home_trusted(Context *ctx, const Home *home) {
    bool elevated = os_is_administrator();
    if (!elevated && !home->machine_wide) {
        return true;
    }
    Writers allowed = elevated && home->machine_wide ? WRITERS_ADMINISTRATORS : WRITERS_THIS_USER;
    if (os_writers(ctx, home->folder, true) > allowed) {
        return fail_untrusted(ctx, home->folder);
    }

    // Where others may add entries but not replace them, as in /tmp, it is enough to create our folders before they do.
    bool is_open = os_writers(ctx, home->folder, false) > allowed;
    EACH (const char, name, str_split(ctx, "journal store staging cache", " ")) {
        const char *folder = path_join(ctx, home->folder, name);
        if (is_open && !os_make_guarded_folder(ctx, folder, !home->machine_wide)) {
            return false;
        }
        if (!check_writers(ctx, folder, allowed)) {
            return false;
        }
    }
    return true;
}

bool check_record_trusted(Context *ctx, const Change *change) {
    if (!os_is_administrator()) {
        return true;
    }
    if (!check_writers(ctx, change->folder, WRITERS_THIS_USER)) {
        return false;
    }
    return check_writers(ctx, journal_record_path(ctx, change), WRITERS_THIS_USER);
}

bool check_guarded(Context *ctx, const char *path) {
    if (!os_is_administrator() || is_guarded(ctx, path)) {
        return true;
    }
    return fail(ctx, ERR_UNSAFE_FOLDER,
                _("let only administrators write there and in the folders above it, or use --user or a venv"),
                _("every user would load code from \"%s\", which an ordinary user can replace"), path);
}
