#include "places/plan/search_path.h"

#include "core/base/shell.h"
#include "core/os/system.h"
#include "diagnosis/survey/stored_path.h"
#include "journal/holdings/search_paths.h"
#include "journal/records/setting.h"
#include "journal/records/trust.h"

#include <string.h>

enum { LONGEST_VALUE = 32000 };

bool check_no_separator(Context *ctx, StringList folders, const char *separators) {
    EACH (const char, folder, folders) {
        if (strpbrk(folder, separators)) {
            return fail(ctx, ERR_BAD_PATH, _("set CUDNNCTL_HOME to a folder with a plainer name, or use --for"),
                        _("a search path cannot hold \"%s\""), folder);
        }
    }
    return true;
}

// The first entry that names the folder, or NULL.
static const char *entry_for(Machine *machine, StringList entries, const char *folder) {
    EACH (const char, entry, entries) {
        if (path_equal(stored_entry_folder(machine, entry), folder)) {
            return entry;
        }
    }
    return NULL;
}

bool plan_path_edit(Plan *plan, Machine *machine, const char *key, PathEdit edit) {
    Context *ctx = plan->ctx;
    const char *path = str_format(ctx, "%s\\Path", key);
    StoredValue value;
    if (!check_no_separator(ctx, edit.in_front, ";") || !os_registry_read(ctx, path, &value)) {
        return false;
    }

    StringList fields = str_fields(ctx, value.text, ';');
    StringList entries = {0};
    // An entry that is there keeps its own spelling, %VARIABLES% included.
    EACH (const char, folder, edit.in_front) {
        const char *spelling = entry_for(machine, fields, folder);
        if (!spelling && str_equal(key, MACHINE_VARIABLES) && !check_guarded(ctx, folder)) {
            return false;
        }
        list_add(ctx, &entries, str_or(spelling, folder));
    }

    StringList seen = edit.in_front;
    EACH (const char, field, fields) {
        const char *folder = stored_entry_folder(machine, field);
        bool goes = path_in(edit.in_front, folder) || path_in(edit.dropped, folder) ||
                    (path_in(edit.only_once, folder) && path_in(seen, folder));
        if (!goes) {
            list_add(ctx, &entries, field);
        }
        list_add(ctx, &seen, folder);
    }

    StoredValue edited = {str_join(ctx, entries, ";"), value.expands || !value.text};
    bool grows = strlen(edited.text) > strlen(str_or(value.text, ""));
    if (grows && strlen(edited.text) >= LONGEST_VALUE) {
        return fail(ctx, ERR_BAD_SETTING, _("remove entries that you no longer need, or use --for"),
                    _("\"%s\" would be longer than Windows allows"), path);
    }
    return plan_setting(plan, path, value_node(ctx, edited));
}

static bool plan_variable(Plan *plan, const char *key, const char *name, const char *text) {
    const char *path = str_format(plan->ctx, "%s\\%s", key, name);
    StoredValue value;
    if (!os_registry_read(plan->ctx, path, &value)) {
        return false;
    }
    return plan_setting(plan, path, value_node(plan->ctx, (StoredValue){text, value.expands}));
}

static bool plan_registry(Plan *plan, Machine *machine, const Release *release, const char *store, const char *key) {
    Context *ctx = plan->ctx;
    PathEdit edit = {.in_front = release_path_folders(ctx, release)};
    const char *rivals =
        str_format(ctx, "%s-%d.*", release->build.is_cuda ? "cuda" : "cudnn", release_version(release).part[0]);
    EACH (const char, folder, stored_folders(machine, key)) {
        if (path_is_inside(folder, store) && str_match(folder + strlen(store), str_format(ctx, "?%s", rivals))) {
            list_add(ctx, &edit.dropped, folder);
        }
    }
    if (!plan_path_edit(plan, machine, key, edit)) {
        return false;
    }
    if (!release->build.is_cuda) {
        return true;
    }

    if (!plan_variable(plan, key, "CUDA_PATH", release->folder)) {
        return false;
    }
    // NVIDIA's installer has set a toolkit's numbered variable.
    if (release->kind == RELEASE_TOOLKIT) {
        return true;
    }
    Version cuda = release->build.cuda;
    return plan_variable(plan, key, str_format(ctx, "CUDA_PATH_V%d_%d", cuda.part[0], cuda.part[1]), release->folder);
}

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
    StringList folders = release_path_folders(ctx, release);
    StringList lines = {0};
    Profile profile;
    path = os_real_path(ctx, path);
    if (!profile_read(ctx, path, &profile)) {
        return false;
    }

    EACH (const char, line, str_split(ctx, profile.block, "\n")) {
        if (!str_match(line, str_format(ctx, "*%s", tag))) {
            list_add(ctx, &lines, line);
        }
    }

    StringList added = str_list(ctx, prepending(ctx, shell, "LD_LIBRARY_PATH", list_last(folders)));
    if (folders.count > 1) {
        list_add(ctx, &added, prepending(ctx, shell, "PATH", list_at(folders, 0)));
    }
    if (release->build.is_cuda) {
        list_add(ctx, &added, shell_assignment(ctx, shell, "CUDA_HOME", release->folder));
        list_add(ctx, &added, shell_assignment(ctx, shell, "CUDA_PATH", release->folder));
    }
    EACH (const char, line, added) {
        list_add(ctx, &lines, str_format(ctx, "%s%s", line, tag));
    }
    return plan_setting(plan, path,
                        (Node){.kind = NODE_BLOCK, .identity = str_format(ctx, "%s\n", str_join(ctx, lines, "\n"))});
}

// A marked block in the profile of each of the user's shells.
static bool plan_profiles(Plan *plan, const Release *release) {
    Context *ctx = plan->ctx;
    const char *home = os_variable(ctx, "HOME");
    const char *shell = os_variable(ctx, "SHELL");
    if (!str_starts(home, "/")) {
        return fail(ctx, ERR_NO_HOME, _("set HOME, or use --for"), _("this user has no home folder"));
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
    if (!str_match(shell, "*/fish") && os_stat(ctx, fish).kind != FILE_FOLDER) {
        return true;
    }
    return plan_profile(plan, path_join(ctx, configuration_folder(ctx), FISH_PROFILE), SHELL_FISH, release);
}

bool plan_search_path(Plan *plan, Machine *machine, const Release *release, const char *store, PlaceKind kind) {
    Context *ctx = plan->ctx;

    const char *folder = release_library_folder(ctx, release);
    const char *set = release_set_name(ctx, release);
    Placement *placement = NEW(ctx, Placement);
    *placement = (Placement){kind, folder, release->id, file_set_main_library(ctx, release_files(release), folder),
                             search_path_slot(ctx, kind, set)};
    list_add(ctx, &plan->change.placements, placement);

    if (machine->windows_folder) {
        return plan_registry(plan, machine, release, store, registry_key_of(kind));
    }
    if (!check_no_separator(ctx, str_list(ctx, folder), ":;\n#")) {
        return false;
    }
    if (kind == PLACE_USER) {
        return plan_profiles(plan, release);
    }
    // The cache takes the first folder that has a name, and its files are read in their names' order.
    return plan_content(plan, str_format(ctx, LOADER_CONFIGURATION "/00-cudnnctl-%s.conf", set),
                        bytes_of(str_format(ctx, "%s\n", folder)));
}
