#include "journal/records/trust.h"

static bool check(Context *ctx, const char *path, bool above, Writers allowed) {
    return os_writers(ctx, path, above) <= allowed ||
           fail(ctx, ERR_UNSAFE_JOURNAL,
                _("run this as that user, without administrator rights; or take away the others' right to write there; "
                  "or set CUDNNCTL_HOME to a folder of your own"),
                _("another user could have written \"%s\", so it cannot be trusted"), path);
}

bool check_writers(Context *ctx, const char *path, Writers allowed) {
    return check(ctx, path, false, allowed);
}

bool check_home_trusted(Context *ctx, const Home *home) {
    bool elevated = os_is_administrator();
    Writers allowed = elevated && home->machine_wide ? WRITERS_ADMINISTRATORS : WRITERS_THIS_USER;
    if (!elevated && !home->machine_wide) {
        return true;
    }
    if (!check(ctx, home->folder, true, allowed)) {
        return false;
    }
    // Where others may add but not replace, as in /tmp, taking the names first is enough.
    bool is_open = os_writers(ctx, home->folder, false) > allowed;
    EACH (const char, name, str_split(ctx, "journal store staging cache", " ")) {
        const char *folder = path_join(ctx, home->folder, name);
        if ((is_open && !os_make_guarded_folder(ctx, folder, !home->machine_wide)) ||
            !check_writers(ctx, folder, allowed)) {
            return false;
        }
    }
    return true;
}

bool check_record_trusted(Context *ctx, const Change *change) {
    return !os_is_administrator() || (check_writers(ctx, change->folder, WRITERS_THIS_USER) &&
                                      check_writers(ctx, journal_record_path(ctx, change), WRITERS_THIS_USER));
}

bool check_guarded(Context *ctx, const char *path) {
    return !os_is_administrator() || is_guarded(ctx, path) ||
           fail(ctx, ERR_UNSAFE_FOLDER,
                _("let only administrators write there and in the folders above it, or use --user or a venv"),
                _("every user would load code from \"%s\", which an ordinary user can replace"), path);
}
