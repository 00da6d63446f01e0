#include "places/plan/search_path.h"

#include "diagnosis/survey/stored_path.h"
#include "journal/holdings/search_paths.h"
#include "journal/records/setting.h"
#include "journal/records/trust.h"

#include <string.h>

enum { LONGEST_VALUE = 32000 };

bool check_no_separator(Context *ctx, List folders, const char *separators) {
    EACH (const char, folder, folders) {
        if (strpbrk(folder, separators)) {
            return fail(ctx, ERR_BAD_PATH, _("set CUDNNCTL_HOME to a folder with a plainer name, or use --for"),
                        _("a search path cannot hold \"%s\""), folder);
        }
    }
    return true;
}

bool plan_path_edit(Plan *plan, Machine *machine, const char *key, PathEdit edit) {
    Context *ctx = plan->ctx;
    const char *path = str_format(ctx, "%s\\Path", key);
    StoredValue value;
    if (!check_no_separator(ctx, edit.in_front, ";") || !os_registry_read(ctx, path, &value)) {
        return false;
    }
    List fields = str_fields(ctx, value.text, ';');
    List entries = {0};
    // An entry that is there keeps its own spelling, %VARIABLES% included.
    EACH (const char, folder, edit.in_front) {
        const char *spelling = NULL;
        EACH (const char, field, fields) {
            spelling = !spelling && path_equal(stored_entry_folder(machine, field), folder) ? field : spelling;
        }
        if (!spelling && str_equal(key, MACHINE_VARIABLES) && !check_guarded(ctx, folder)) {
            return false;
        }
        list_add(ctx, &entries, str_or(spelling, folder));
    }
    List seen = edit.in_front;
    EACH (const char, field, fields) {
        const char *folder = stored_entry_folder(machine, field);
        bool goes = path_in(edit.in_front, folder) || path_in(edit.dropped, folder) ||
                    (path_in(edit.only_once, folder) && path_in(seen, folder));
        list_add(ctx, &entries, goes ? NULL : field);
        list_add(ctx, &seen, folder);
    }
    StoredValue edited = {str_join(ctx, entries, ";"), value.expands || !value.text};
    return (strlen(edited.text) < LONGEST_VALUE || strlen(edited.text) <= strlen(str_or(value.text, "")) ||
            fail(ctx, ERR_BAD_SETTING, _("remove entries that you no longer need, or use --for"),
                 _("\"%s\" would be longer than Windows allows"), path)) &&
           plan_setting(plan, path, value_node(ctx, edited));
}

static bool plan_variable(Plan *plan, const char *key, const char *name, const char *text) {
    const char *path = str_format(plan->ctx, "%s\\%s", key, name);
    StoredValue value;
    return os_registry_read(plan->ctx, path, &value) &&
           plan_setting(plan, path, value_node(plan->ctx, (StoredValue){text, value.expands}));
}

static bool plan_registry(Plan *plan, Machine *machine, const Release *release, const char *store, const char *key) {
    Context *ctx = plan->ctx;
    PathEdit edit = {.in_front = release_path_folders(ctx, release)};
    const char *rivals =
        str_format(ctx, "%s-%d.*", release->build.is_cuda ? "cuda" : "cudnn", release_version(release).part[0]);
    EACH (const char, folder, stored_folders(machine, key)) {
        list_add(ctx, &edit.dropped,
                 path_is_inside(folder, store) && str_match(folder + strlen(store), str_format(ctx, "?%s", rivals))
                     ? folder
                     : NULL);
    }
    if (!plan_path_edit(plan, machine, key, edit)) {
        return false;
    }
    Version cuda = release->build.cuda;
    return !release->build.is_cuda ||
           (plan_variable(plan, key, "CUDA_PATH", release->folder) &&
            (release->kind == RELEASE_TOOLKIT ||
             plan_variable(plan, key, str_format(ctx, "CUDA_PATH_V%d_%d", cuda.part[0], cuda.part[1]),
                           release->folder)));
}

bool plan_search_path(Plan *plan, Machine *machine, const Release *release, const char *store, bool machine_wide) {
    Context *ctx = plan->ctx;
    PlaceKind kind = machine_wide ? PLACE_MACHINE : PLACE_USER;
    const char *folder = release_library_folder(ctx, release);
    const char *set = release_set_name(ctx, release);
    Placement *placement = NEW(ctx, Placement);
    *placement = (Placement){kind, folder, release->id, file_set_main_library(ctx, release_files(release), folder),
                             search_path_slot(ctx, kind, set)};
    list_add(ctx, &plan->change.placements, placement);
    if (machine->windows_folder) {
        return plan_registry(plan, machine, release, store, registry_key_of(kind));
    }
    if (!check_no_separator(ctx, list_of(ctx, folder), ":;\n#")) {
        return false;
    }
    // The cache takes the first folder that has a name, and its files are read in their names' order.
    return machine_wide ? plan_content(plan, str_format(ctx, LOADER_CONFIGURATION "/00-cudnnctl-%s.conf", set),
                                       bytes_of(str_format(ctx, "%s\n", folder)))
                        : plan_profiles(plan, release);
}
