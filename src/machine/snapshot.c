#include "machine/snapshot.h"

#include "os/files.h"
#include "os/system.h"

#include <string.h>

enum { LARGEST_SNAPSHOT = 64 * 1024 * 1024 };

typedef struct {
    List names, stand_ins;
    Hiding hiding;
} Disguise;

static void add_name(Context *ctx, Disguise *disguise, const char *name, const char *kind) {
    EACH(const char, known, disguise->names) {
        if (str_equal_fold(known, name)) return;
    }
    if (!name || !*name || str_match(name, "Public|Default|All Users")) return;
    list_add(ctx, &disguise->names, name);
    list_add(ctx, &disguise->stand_ins, str_format(ctx, "%s%zu", kind, disguise->names.count));
}

static bool follows_homes(const char *start, const char *at) {
    return at - start >= 6 && (str_starts_fold(at - 6, "Users\\") || str_starts(at - 6, "Users/") || str_starts(at - 6, "/home/"));
}

// Other people's home folders, and short forms such as JOHNSM~1, are names too.
static const char *collect_homes(Context *ctx, const char *text, const void *disguise) {
    for (const char *at = text; *at; at++) {
        if (follows_homes(text, at)) add_name(ctx, (Disguise *)disguise, str_slice(ctx, at, strcspn(at, "\\/;:\n\"'")), "USER");
    }
    return text;
}

static bool is_word_byte(char c) { return is_digit(c) || c == '_' || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'); }

static bool should_hide(const Disguise *disguise, const char *start, const char *at, size_t length) {
    bool whole = (at == start || !is_word_byte(at[-1])) && !is_word_byte(at[length]);
    if (disguise->hiding == HIDE_HOME_FOLDERS) return whole && follows_homes(start, at);
    return whole || (disguise->hiding == HIDE_EVERYWHERE && length > 3);
}

static const char *disguised(Context *ctx, const char *text, const void *argument) {
    const Disguise *disguise = argument;
    List pieces = {0};
    const char *copied = text;
    for (const char *at = text; *at;) {
        size_t longest = 0;
        const char *stand_in = NULL;
        for (size_t i = 0; i < disguise->names.count; i++) {
            size_t length = strlen(disguise->names.items[i]);
            if (length > longest && str_starts_fold(at, disguise->names.items[i]) && should_hide(disguise, text, at, length)) {
                longest = length;
                stand_in = disguise->stand_ins.items[i];
            }
        }
        if (stand_in) {
            list_add(ctx, &pieces, str_slice(ctx, copied, (size_t)(at - copied)));
            list_add(ctx, &pieces, stand_in);
            copied = at + longest;
        }
        at += stand_in ? longest : 1;
    }
    list_add(ctx, &pieces, copied);
    return pieces.count > 1 ? str_join(ctx, pieces, "") : text;
}

json_t *snapshot_record(Machine *machine, const char *target, Hiding hiding) {
    Context *ctx = machine->ctx;
    json_t *computer = json_keep(ctx, json_object());
    put_text(computer, "target", target);
    put_text(computer, "current_folder", machine->current_folder);
    put_text(computer, "windows_folder", machine->windows_folder);
    put(computer, "answers", json_incref(machine->answers));
    Disguise disguise = {.hiding = hiding};
    EACH(const char, variable, str_split(ctx, "USERNAME USER LOGNAME SUDO_USER HOME USERPROFILE", " ")) {
        const char *value = os_variable(ctx, variable);
        add_name(ctx, &disguise, value ? path_name(value) : NULL, "USER");
    }
    json_decref(json_rewrite(ctx, computer, collect_homes, &disguise));
    add_name(ctx, &disguise, os_host_name(ctx), "HOST");
    add_name(ctx, &disguise, os_variable(ctx, "COMPUTERNAME"), "HOST");
    json_t *snapshot = json_keep(ctx, json_object());
    put_number(snapshot, "format", SNAPSHOT_FORMAT);
    put_text(snapshot, "kind", "cudnnctl snapshot");
    put_text(snapshot, "platform", platform_name(machine->platform));
    put(snapshot, "computer", json_rewrite(ctx, computer, disguised, &disguise));
    return snapshot;
}

Machine *snapshot_replay(Context *ctx, json_t *snapshot, const char *file, const char **target) {
    const json_t *computer = json_object_get(snapshot, "computer");
    Machine *machine = NEW(ctx, Machine);
    *machine = (Machine){.ctx = ctx, .platform = platform_parse(get_text(snapshot, "platform")), .current_folder = get_text(computer, "current_folder"),
                         .windows_folder = get_text(computer, "windows_folder"), .answers = json_object_get(computer, "answers"), .replayed = true};
    *target = get_text(computer, "target");
    if (get_number(snapshot, "format") > SNAPSHOT_FORMAT) {
        fail(ctx, "bad-snapshot", "update cudnnctl", "\"%s\" was written by a newer cudnnctl", file);
        return NULL;
    }
    if (get_number(snapshot, "format") && machine->platform.system && machine->current_folder && path_is_absolute(machine->current_folder) &&
        json_is_object(machine->answers) && (machine->platform.system == SYSTEM_WINDOWS) == (machine->windows_folder != NULL))
        return machine;
    fail(ctx, "bad-snapshot", "take one with: cudnnctl snapshot -o FILE", "\"%s\" is not a whole cudnnctl snapshot", file);
    return NULL;
}

Machine *snapshot_open(Context *ctx, const char *file, const char **target) {
    if (os_stat(ctx, file).size > LARGEST_SNAPSHOT) {
        fail(ctx, "bad-snapshot", "take one with: cudnnctl snapshot -o FILE", "\"%s\" is larger than any snapshot (%s)", file, str_size(ctx, LARGEST_SNAPSHOT));
        return NULL;
    }
    if (os_stat(ctx, file).kind != FILE_SPECIAL && !os_open(ctx, file)) return NULL;
    return snapshot_replay(ctx, json_parse(ctx, read_text(ctx, file, LARGEST_SNAPSHOT)), file, target);
}
