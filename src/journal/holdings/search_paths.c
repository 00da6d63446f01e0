#include "journal/holdings/search_paths.h"

#include "core/binary/ld_cache.h"
#include "core/os/system.h"
#include "journal/records/setting.h"

#include <string.h>

enum { LARGEST_CONFIGURATION = 64 * 1024, LARGEST_CACHE = 16 * 1024 * 1024 };

const char *configuration_folder(Context *ctx) {
    return str_or(os_variable(ctx, "XDG_CONFIG_HOME"), path_join(ctx, os_variable(ctx, "HOME"), ".config"));
}

const char *registry_key_of(PlaceKind kind) {
    return kind == PLACE_MACHINE ? MACHINE_VARIABLES : USER_VARIABLES;
}

const char *search_path_slot(Context *ctx, PlaceKind kind, const char *set) {
    return str_format(ctx, "%s %s", place_kind_name(kind), set);
}

static void add_if_file(Context *ctx, StringList *paths, const char *path) {
    if (path && os_stat(ctx, path).kind == FILE_REGULAR) {
        path_add_once(ctx, paths, os_real_path(ctx, path));
    }
}

StringList search_path_settings(Context *ctx, PlaceKind kind) {
    if (os_windows_folder(ctx)) {
        return str_list(ctx, str_format(ctx, "%s\\Path", registry_key_of(kind)));
    }

    StringList paths = {0};
    if (kind == PLACE_USER) {
        EACH (const char, name, str_split(ctx, POSIX_PROFILES, " ")) {
            add_if_file(ctx, &paths, path_join(ctx, os_variable(ctx, "HOME"), name));
        }
        add_if_file(ctx, &paths, path_join(ctx, configuration_folder(ctx), FISH_PROFILE));
        return paths;
    }

    StringList names = {0};
    os_list(ctx, LOADER_CONFIGURATION, &names);
    EACH (const char, name, names) {
        if (str_match(name, "00-cudnnctl-*.conf")) {
            list_add(ctx, &paths, path_join(ctx, LOADER_CONFIGURATION, name));
        }
    }
    return paths;
}

const char *profile_line_set(const char *line) {
    const char *tag = strrchr(line, '#');
    if (!str_match(tag, "? cudnn#*|? cuda#*")) {
        return NULL;
    }
    return tag + strlen("# ");
}

const char *loader_configuration_set(Context *ctx, const char *path) {
    return str_replace(ctx, str_after(path_name(path), "cudnnctl-"), ".conf", "");
}

const char *stored_release_folder(Context *ctx, const char *path) {
    if (!path || !path_is_absolute(path)) {
        return NULL;
    }
    const char *folder = path_clean(ctx, path);
    for (const char *parent; !path_equal(parent = path_parent(ctx, folder), folder); folder = parent) {
        if (str_equal_fold(path_name(parent), "store") &&
            str_match(path_name(folder), "cudnn-#*-cuda*-*-*|cuda-#*-windows-*|cuda-#*-linux-*")) {
            return folder;
        }
    }
    return NULL;
}

// The first quoted word of the line, as shell_literal wrote it.
static const char *first_literal(Context *ctx, const char *line) {
    bool is_fish = str_starts(line, "contains ");
    const char *at = str_after(line, "'");
    if (!at) {
        return NULL;
    }

    char *word = ctx_alloc(ctx, strlen(at) + 1);
    for (char *end = word; *at; end++) {
        if (!is_fish && str_starts(at, "'\\''")) {
            *end = '\'';
            at += strlen("'\\''");
        } else if (is_fish && at[0] == '\\' && at[1]) {
            *end = at[1];
            at += 2;
        } else if (*at == '\'') {
            return word;
        } else {
            *end = *at++;
        }
    }
    return NULL;
}

static const char *library_folder_in(Context *ctx, const char *line) {
    if (!profile_line_set(line) || !str_after(line, "LD_LIBRARY_PATH")) {
        return NULL;
    }
    return first_literal(ctx, line);
}

StringList folders_in_setting(Context *ctx, const char *setting, const char *text) {
    if (path_is_inside(setting, LOADER_CONFIGURATION)) {
        return str_split(ctx, text, "\n");
    }

    StringList folders = {0};
    if (is_registry_path(setting)) {
        EACH (const char, entry, str_split(ctx, text, ";")) {
            list_add(ctx, &folders, os_registry_expand(ctx, entry));
        }
        return folders;
    }
    EACH (const char, line, str_split(ctx, text, "\n")) {
        list_add(ctx, &folders, library_folder_in(ctx, line));
    }
    return folders;
}

// NULL when it is absent or cannot be read.
static const char *current_text(Context *ctx, const char *setting) {
    if (path_is_inside(setting, LOADER_CONFIGURATION)) {
        return read_text(ctx, setting, LARGEST_CONFIGURATION);
    }
    if (!is_registry_path(setting)) {
        return profile_block(ctx, setting);
    }
    Node node = {0};
    if (!setting_read(ctx_child(ctx), setting, &node)) {
        return NULL;
    }
    return setting_text(node);
}

// A toolkit's folder looks the same whoever put it on the path, so only the journal can tell.
static const char *toolkit_placed_at(Context *ctx, ChangeList changes, PlaceKind kind, const char *folder) {
    StringList later_slots = {0};
    for (size_t i = changes.count; i-- > 0;) {
        const Change *change = list_at(changes, i);
        EACH (const Placement, placement, change->placements) {
            if (placement->kind != kind || !change_is_in_effect(change) || str_in(later_slots, placement->slot)) {
                continue;
            }
            if (path_equal(placement->folder, folder)) {
                return placement->release;
            }
            list_add(ctx, &later_slots, placement->slot);
        }
    }
    return NULL;
}

// Where the setting is cudnnctl's alone, it names the set.
static const char *set_named_in(Context *ctx, const char *setting, const char *text, const char *folder) {
    if (path_is_inside(setting, LOADER_CONFIGURATION)) {
        return loader_configuration_set(ctx, setting);
    }
    EACH (const char, line, str_split(ctx, text, "\n")) {
        if (str_equal(library_folder_in(ctx, line), folder)) {
            return profile_line_set(line);
        }
    }
    return NULL;
}

static Holding *holding_of(HoldingList holdings, PlaceKind kind, const char *folder) {
    EACH (Holding, holding, holdings) {
        if (holding->place.kind == kind && path_is_inside(holding->place.folder, folder)) {
            return holding;
        }
    }
    return NULL;
}

static void add_holdings_in(Context *ctx, ChangeList changes, PlaceKind kind, const char *setting,
                            HoldingList *holdings) {
    const char *text = current_text(ctx, setting);
    EACH (const char, folder, folders_in_setting(ctx, setting, text)) {
        const char *stored = stored_release_folder(ctx, folder);
        const char *release;
        if (stored) {
            release = path_name(stored);
        } else {
            release = toolkit_placed_at(ctx, changes, kind, folder);
        }
        const char *set = set_of_release(ctx, release);
        if (!set) {
            set = set_named_in(ctx, setting, text, folder);
        }
        if (!set) {
            continue;
        }

        Holding *holding = holding_of(*holdings, kind, str_or(stored, folder));
        if (!holding) {
            holding = NEW(ctx, Holding);
            *holding = (Holding){.set = set, .release = release, .version = version_find(str_or(release, set))};
            list_add(ctx, holdings, holding);
        }
        // The last folder wins: for a CUDA that is lib, which is listed after bin.
        holding->place = (Destination){.kind = kind, .folder = folder};
        holding->state = os_stat(ctx, folder).kind == FILE_ABSENT ? HOLDING_DANGLING : HOLDING_WHOLE;
        path_add_once(ctx, &holding->settings, setting);
    }
}

// The loader reads ld.so.cache, which lags behind ld.so.conf.d when a change was interrupted before ldconfig.
static void compare_with_cache(Context *ctx, HoldingList *holdings) {
    const char *path = "/etc/ld.so.cache";
    uint64_t size = os_stat(ctx, path).size;
    Bytes cache = {0};
    if (size <= LARGEST_CACHE) {
        read_head(ctx, path, (size_t)size, &cache);
    }

    StringList cached = {0};
    EACH (const char, library, ld_cache_find(ctx, cache, "libcudnn.so.#*", os_platform().arch)) {
        const char *stored = stored_release_folder(ctx, library);
        if (!stored || os_stat(ctx, library).kind != FILE_REGULAR) {
            continue;
        }
        list_add(ctx, &cached, stored);
        if (!holding_of(*holdings, PLACE_MACHINE, stored)) {
            Holding *holding = NEW(ctx, Holding);
            *holding = (Holding){.place = {.kind = PLACE_MACHINE, .folder = path_parent(ctx, library)},
                                 .set = set_of_release(ctx, path_name(stored)),
                                 .release = path_name(stored),
                                 .version = version_find(path_name(stored)),
                                 .state = HOLDING_CHANGED};
            list_add(ctx, holdings, holding);
        }
    }

    EACH (Holding, holding, *holdings) {
        bool is_machines_cudnn = holding->place.kind == PLACE_MACHINE && str_starts(holding->set, "cudnn");
        if (is_machines_cudnn && holding->state == HOLDING_WHOLE &&
            !path_in(cached, stored_release_folder(ctx, holding->place.folder))) {
            holding->state = HOLDING_UNCACHED;
        }
    }
}

// An undo beneath a forgotten change can leave two versions on Windows' Path. `holdings` are in the Path's order.
static void mark_hidden(HoldingList holdings) {
    for (size_t i = 0; i < holdings.count; i++) {
        Holding *holding = list_at(holdings, i);
        for (size_t earlier = 0; earlier < i && holding->state == HOLDING_WHOLE; earlier++) {
            const Holding *other = list_at(holdings, earlier);
            if (other->state == HOLDING_WHOLE && other->place.kind == holding->place.kind &&
                str_equal(other->set, holding->set)) {
                holding->state = HOLDING_HIDDEN;
            }
        }
    }
}

HoldingList search_path_holdings(Context *ctx, ChangeList changes) {
    HoldingList holdings = {0};
    for (PlaceKind kind = PLACE_USER; kind <= PLACE_MACHINE; kind++) {
        EACH (const char, setting, search_path_settings(ctx, kind)) {
            add_holdings_in(ctx, changes, kind, setting, &holdings);
        }
    }
    if (os_windows_folder(ctx)) {
        mark_hidden(holdings);
    } else {
        compare_with_cache(ctx, &holdings);
    }
    return holdings;
}
