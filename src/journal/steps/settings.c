#include "journal/steps/settings.h"

#include "core/os/process.h"
#include "journal/records/setting.h"

enum { LDCONFIG_SECONDS = 300 };

static bool write_block(Context *ctx, const char *path, Node node) {
    Profile profile;
    if (!profile_read(ctx, path, &profile)) {
        return false;
    }
    profile.block = str_or(node.identity, "");
    const char *text = profile_text(ctx, &profile);
    return node.kind == NODE_ABSENT && !*text ? os_remove(ctx, path) : replace_file(ctx, path, text);
}

static bool setting_write(Context *ctx, const char *path, Node node) {
    return is_registry_path(path) ? os_registry_write(ctx, path, node_value(node)) : write_block(ctx, path, node);
}

bool setting_commit(Context *ctx, const Step *step) {
    return setting_write(ctx, step->path, step->after);
}

static bool is_search_path(const Step *step) {
    return is_registry_path(step->path) && str_match(step->path, "*\\Path");
}

bool setting_is_foreign(const Step *step, Node current) {
    return !is_search_path(step) && str_or(current.identity, NULL) && !node_equal(current, step->before) &&
           !node_equal(current, step->after);
}

// Our edits put entries in front, and drop others. Both are reversed in `now`, whatever else has happened to it.
static const char *without_our_edit(Context *ctx, List before, List after, List now) {
    bool *kept = ctx_alloc(ctx, before.count + 1);
    size_t in_front = after.count;
    for (size_t i = before.count; i-- > 0 && in_front;) {
        kept[i] = str_equal(before.items[i], after.items[in_front - 1]);
        in_front -= kept[i];
    }
    List deleted_since = {0};
    for (size_t i = 0; i < in_front; i++) {
        size_t at = str_index(now, after.items[i]);
        list_add(ctx, &deleted_since, at == now.count ? after.items[i] : NULL);
        now = list_without(ctx, now, at);
    }
    size_t place = 0;
    for (size_t i = 0; i < before.count; i++) {
        size_t at = str_index(now, before.items[i]);
        if (!kept[i] && !str_in(deleted_since, before.items[i])) {
            now = list_with(ctx, now, place++, before.items[i]);
        } else if (at < now.count && at >= place) {
            place = at + 1;
        }
    }
    return str_join(ctx, now, ";");
}

bool setting_revert(Context *ctx, const Step *step) {
    Node current;
    if (!setting_read(ctx, step->path, &current)) {
        return false;
    }
    if (node_equal(current, step->after)) {
        return setting_write(ctx, step->path, step->before);
    }
    if (!is_search_path(step) || current.kind == NODE_ABSENT || node_equal(current, step->before)) {
        return true;
    }
    StoredValue value = node_value(current);
    value.text = without_our_edit(ctx, str_fields(ctx, node_value(step->before).text, ';'),
                                  str_fields(ctx, node_value(step->after).text, ';'), str_fields(ctx, value.text, ';'));
    return os_registry_write(ctx, step->path, value);
}

bool settings_announce(Context *ctx, const Change *change) {
    bool touched = false;
    bool in_registry = false;
    EACH (const Step, step, change->steps) {
        touched |= str_starts(step->path, "/etc/ld.so.conf.d/");
        in_registry |= is_registry_path(step->path);
    }
    // The file may name the folder already, and the cache have lost it while it was gone.
    EACH (const Placement, placement, change->placements) {
        touched |= placement->kind == PLACE_MACHINE && !path_is_windows(placement->folder);
    }
    if (in_registry) {
        os_registry_announce();
    }
    Command command = {.arguments = list_of(ctx, "/sbin/ldconfig"), .time_limit = LDCONFIG_SECONDS};
    ChildResult result;
    return !touched ||
           (os_run(ctx, &command, &result) && ((result.ending == CHILD_EXITED && !result.status) ||
                                               fail(ctx, ERR_IO_ERROR, _("run `sudo ldconfig` to see why"),
                                                    _("ldconfig failed: %s"), str_trim(ctx, result.output))));
}
