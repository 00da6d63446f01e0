// Taking cudnnctl's entries off a stored search path.
#include "core/os/system.h"
#include "journal/holdings/search_paths.h"
#include "journal/records/setting.h"
#include "places/plan/withdrawal.h"

static bool is_meant(const Withdrawal *withdrawal, const char *set) {
    return !withdrawal->set || str_equal(withdrawal->set, set);
}

// The steps of the changes to that kind of search path that are in effect, oldest first.
static StepList earlier_steps(const Withdrawal *withdrawal, PlaceKind kind) {
    Context *ctx = withdrawal->plan.ctx;
    StepList steps = {0};
    EACH (const Change, change, withdrawal->changes) {
        const Placement *placement = list_at(change->placements, 0);
        if (placement && placement->kind == kind && change_is_in_effect(change)) {
            list_add_all(ctx, &steps, journal_read_steps(ctx, change)->steps);
        }
    }
    return steps;
}

// The last unbroken run of steps on one setting, as one step. NULL when there is none.
static const Step *merged_step(Context *ctx, StepList steps, const char *path) {
    Step *merged = NULL;
    EACH (const Step, step, steps) {
        if (!path_equal(step->path, path)) {
            continue;
        }
        if (!merged || !node_equal(merged->after, step->before)) {
            merged = NEW(ctx, Step);
            merged->before = step->before;
        }
        merged->after = step->after;
    }
    return merged;
}

static bool withdraw_from_profile(Withdrawal *withdrawal, StepList steps, const char *path) {
    Context *ctx = withdrawal->plan.ctx;
    Profile profile;
    path_add_once(ctx, &withdrawal->untidy_folders, path_parent(ctx, path));
    if (!profile_read(ctx, path, &profile)) {
        return false;
    }
    if (!*profile.block) {
        return true;
    }

    StringList kept = {0};
    bool keeps_ours = false;
    EACH (const char, line, str_split(ctx, profile.block, "\n")) {
        const char *set = profile_line_set(line);
        if (!set || !is_meant(withdrawal, set)) {
            list_add(ctx, &kept, str_format(ctx, "%s\n", line));
            keeps_ours |= set != NULL;
        }
    }
    if (kept.count && !keeps_ours) {
        list_add(ctx, &withdrawal->left_alone, path);
    }

    Node after = {.kind = NODE_BLOCK, .identity = str_join(ctx, kept, "")};
    const Step *ours = merged_step(ctx, steps, path);
    bool existed = ours && ours->before.kind == NODE_BLOCK && !str_or(ours->before.identity, NULL);
    if (!kept.count && !*profile.above && !*profile.below && !existed) {
        after = (Node){.kind = NODE_ABSENT};
    }
    return plan_setting(&withdrawal->plan, path, after);
}

static bool withdraw_from_profiles(Withdrawal *withdrawal) {
    Context *ctx = withdrawal->plan.ctx;
    StepList steps = earlier_steps(withdrawal, PLACE_USER);
    path_add_once(ctx, &withdrawal->untidy_folders, os_variable(ctx, "HOME"));
    EACH (const char, path, search_path_settings(ctx, PLACE_USER)) {
        if (!withdraw_from_profile(withdrawal, steps, path)) {
            return false;
        }
    }
    // The folders that were created for fish's profile go too, once they are empty.
    for (size_t i = steps.count; i-- > 0;) {
        const Step *step = list_at(steps, i);
        if (step->before.kind == NODE_ABSENT && step->after.kind == NODE_FOLDER) {
            plan_folder_removal(&withdrawal->plan, step->path);
        }
    }
    return true;
}

static bool withdraw_from_loader(Withdrawal *withdrawal) {
    Context *ctx = withdrawal->plan.ctx;
    path_add_once(ctx, &withdrawal->untidy_folders, LOADER_CONFIGURATION);
    EACH (const char, path, search_path_settings(ctx, PLACE_MACHINE)) {
        if (is_meant(withdrawal, loader_configuration_set(ctx, path)) && !plan_removal(&withdrawal->plan, path)) {
            return false;
        }
    }
    return true;
}

// NULL unless the entry leads into a store.
static const char *set_of_entry(Context *ctx, const char *entry) {
    if (!entry) {
        return NULL;
    }
    const char *folder = stored_release_folder(ctx, os_registry_expand(ctx, entry));
    if (!folder) {
        return NULL;
    }
    return set_of_release(ctx, path_name(folder));
}

static StringList entries_of(Context *ctx, Node node) {
    return str_fields(ctx, node_value(node).text, ';');
}

// The entries that cudnnctl has added and not taken out since, which is all that tells a toolkit's from the user's.
static StringList added_entries(Context *ctx, StepList steps, const char *path) {
    StringList added = {0};
    EACH (const Step, step, steps) {
        if (!path_equal(step->path, path)) {
            continue;
        }
        StringList before = entries_of(ctx, step->before);
        StringList still_there = {0};
        EACH (const char, entry, entries_of(ctx, step->after)) {
            if (str_in(added, entry) || !str_in(before, entry)) {
                list_add(ctx, &still_there, entry);
            }
        }
        added = still_there;
    }
    return added;
}

static bool withdraw_path_entries(Withdrawal *withdrawal, StepList steps, const char *path, bool with_toolkit) {
    Context *ctx = withdrawal->plan.ctx;
    Node current;
    if (!setting_read(ctx, path, &current)) {
        return false;
    }
    // While nobody else has edited it, even the order of the user's entries can be restored.
    const Step *ours = merged_step(ctx, steps, path);
    bool is_untouched = ours && node_equal(ours->after, current);
    Node base = is_untouched && !withdrawal->set ? ours->before : current;

    StringList added = added_entries(ctx, steps, path);
    StringList entries = entries_of(ctx, base);
    StringList kept = {0};
    EACH (const char, entry, entries) {
        const char *set = set_of_entry(ctx, entry);
        bool is_our_release = set && is_meant(withdrawal, set);
        bool is_our_toolkit = !set && with_toolkit && str_in(added, entry);
        if (!is_our_release && !is_our_toolkit) {
            list_add(ctx, &kept, entry);
        }
    }
    if (kept.count == entries.count) {
        return plan_setting(&withdrawal->plan, path, base);
    }

    StoredValue value = {.expands = node_value(base).expands};
    if (kept.count || (ours && str_equal(node_value(ours->before).text, ""))) {
        value.text = str_join(ctx, kept, ";");
    }
    return plan_setting(&withdrawal->plan, path, value_node(ctx, value));
}

static bool withdraw_variable(Withdrawal *withdrawal, StepList steps, const char *path, bool with_toolkit) {
    Context *ctx = withdrawal->plan.ctx;
    Node current;
    if (!setting_read(ctx, path, &current)) {
        return false;
    }
    const Step *ours = merged_step(ctx, steps, path);
    bool is_untouched = ours && node_equal(ours->after, current);
    const char *set = set_of_entry(ctx, node_value(current).text);
    bool is_our_release = set && is_meant(withdrawal, set);
    bool is_our_toolkit = !set && with_toolkit && is_untouched;
    if (!is_our_release && !is_our_toolkit) {
        return true;
    }

    if (is_untouched && !set_of_entry(ctx, node_value(ours->before).text)) {
        return plan_setting(&withdrawal->plan, path, ours->before);
    }
    list_add(ctx, &withdrawal->no_backup, path);
    return plan_setting(&withdrawal->plan, path, (Node){.kind = NODE_ABSENT});
}

static bool withdraw_from_registry(Withdrawal *withdrawal, PlaceKind kind, bool with_toolkit) {
    Context *ctx = withdrawal->plan.ctx;
    const char *key = registry_key_of(kind);
    StepList steps = earlier_steps(withdrawal, kind);
    if (!withdraw_path_entries(withdrawal, steps, str_format(ctx, "%s\\Path", key), with_toolkit)) {
        return false;
    }
    EACH (const char, setting, os_registry_values(ctx, key)) {
        const char *name = list_at(str_fields(ctx, setting, '='), 0);
        if (str_match(name, "CUDA_PATH|CUDA_PATH_V#*") &&
            !withdraw_variable(withdrawal, steps, str_format(ctx, "%s\\%s", key, name), with_toolkit)) {
            return false;
        }
    }
    return true;
}

static void mark_emptied(Plan *plan, PlaceKind kind, const char *folder, const char *set) {
    Placement *placement = NEW(plan->ctx, Placement);
    *placement =
        (Placement){.kind = kind, .folder = folder, .front = folder, .slot = search_path_slot(plan->ctx, kind, set)};
    list_add(plan->ctx, &plan->change.placements, placement);
}

bool withdraw_from_search_path(Withdrawal *withdrawal, PlaceKind kind) {
    Context *ctx = withdrawal->plan.ctx;
    bool with_toolkit = !withdrawal->set;
    EACH (const Holding, holding, search_path_holdings(ctx, withdrawal->changes)) {
        if (holding->place.kind == kind && is_meant(withdrawal, holding->set)) {
            mark_emptied(&withdrawal->plan, kind, holding->place.folder, holding->set);
            with_toolkit |= !stored_release_folder(ctx, holding->place.folder);
        }
    }

    if (os_windows_folder(ctx)) {
        return withdraw_from_registry(withdrawal, kind, with_toolkit);
    }
    if (kind == PLACE_USER) {
        return withdraw_from_profiles(withdrawal);
    }
    return withdraw_from_loader(withdrawal);
}
