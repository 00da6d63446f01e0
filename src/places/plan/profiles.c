// A marked block in the profiles of the user's shells.
#include "core/base/shell.h"
#include "core/os/system.h"
#include "journal/holdings/search_paths.h"
#include "journal/records/setting.h"
#include "places/plan/search_path.h"

static const char *prepending(Context *ctx, Shell shell, const char *variable, const char *folder) {
    const char *quoted = shell_literal(ctx, shell, folder);
    if (shell == SHELL_FISH) {
        return str_format(ctx, "contains -- %s $%s; or set -gx %s %s $%s", quoted, variable, variable, quoted,
                          variable);
    }
    return str_format(ctx, "case \":${%s-}:\" in *:%s:*) ;; *) export %s=%s\"${%s:+:$%s}\" ;; esac", variable, quoted,
                      variable, quoted, variable, variable);
}

// Each line ends with the name of its set, so that a release replaces only its rival's lines.
static bool plan_profile(Plan *plan, const char *path, Shell shell, const Release *release) {
    Context *ctx = plan->ctx;
    const char *tag = str_format(ctx, " # %s", release_set_name(ctx, release));
    List folders = release_path_folders(ctx, release);
    List lines = {0};
    Profile profile;
    path = os_real_path(ctx, path);
    if (!profile_read(ctx, path, &profile)) {
        return false;
    }
    EACH (const char, line, str_split(ctx, profile.block, "\n")) {
        list_add(ctx, &lines, str_match(line, str_format(ctx, "*%s", tag)) ? NULL : line);
    }
    List added = list_of(ctx, prepending(ctx, shell, "LD_LIBRARY_PATH", list_last(folders)));
    list_add(ctx, &added, folders.count > 1 ? prepending(ctx, shell, "PATH", list_at(folders, 0)) : NULL);
    EACH (const char, name, str_split(ctx, release->build.is_cuda ? "CUDA_HOME CUDA_PATH" : "", " ")) {
        list_add(ctx, &added, shell_assignment(ctx, shell, name, release->folder));
    }
    EACH (const char, line, added) {
        list_add(ctx, &lines, str_format(ctx, "%s%s", line, tag));
    }
    return plan_setting(plan, path,
                        (Node){.kind = NODE_BLOCK, .identity = str_format(ctx, "%s\n", str_join(ctx, lines, "\n"))});
}

bool plan_profiles(Plan *plan, const Release *release) {
    Context *ctx = plan->ctx;
    const char *home = os_variable(ctx, "HOME");
    const char *shell = os_variable(ctx, "SHELL");
    if (!str_starts(home, "/")) {
        return fail(ctx, ERR_NO_HOME, "set HOME, or use --for", _("this user has no home folder"));
    }
    // Which of bash's files is read depends on how it starts, and on which exist.
    EACH (const char, name, str_split(ctx, POSIX_PROFILES, " ")) {
        const char *path = path_join(ctx, home, name);
        bool is_read = str_equal(name, ".profile") || os_stat(ctx, path).kind == FILE_REGULAR ||
                       (str_equal(name, ".zshenv") && str_match(shell, "*/zsh"));
        if (is_read && !plan_profile(plan, path, SHELL_POSIX, release)) {
            return false;
        }
    }
    const char *fish = path_join(ctx, configuration_folder(ctx), "fish");
    return !(str_match(shell, "*/fish") || os_stat(ctx, fish).kind == FILE_FOLDER) ||
           plan_profile(plan, path_join(ctx, configuration_folder(ctx), FISH_PROFILE), SHELL_FISH, release);
}
