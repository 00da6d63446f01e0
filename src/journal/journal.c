#include "journal/journal.h"

#include "base/unicode.h"
#include "os/folders.h"
#include "os/system.h"

#include <string.h>

enum { LARGEST_RECORD = 16 * 1024 * 1024, USUAL_OUTLINE = 4096 };

static const char *const state_names[] = {"applying", "applied", "undoing", "undone", "kept", "damaged"};

const char *change_state_name(ChangeState state) {
    return state_names[state];
}

bool change_is_in_effect(const Change *change) {
    return change->state == CHANGE_APPLIED || change->state == CHANGE_KEPT;
}

bool change_is_unsettled(const Change *change) {
    return change->state == CHANGE_APPLYING || change->state == CHANGE_UNDOING;
}

const char *journal_record_path(Context *ctx, const Change *change) {
    return path_join(ctx, change->folder, "change.json");
}

const char *journal_backup_folder(Context *ctx, const Change *change) {
    return path_join(ctx, change->folder, "backup");
}

const char *journal_backup_path(Context *ctx, const Change *change, size_t step) {
    const Step *replaced = list_at(change->steps, step);
    return path_join(ctx, journal_backup_folder(ctx, change),
                     str_format(ctx, "%zu-%s", step, path_name(replaced->path)));
}

static void locate(Context *ctx, const Journal *journal, int number, Change *change) {
    change->journal = journal;
    change->id = str_format(ctx, "%s%d", journal->id_prefix, number);
    change->folder = path_join(ctx, journal->folder, str_format(ctx, "%06d", number));
}

static Placement *read_placement(Context *ctx, const json_t *record, const Change *change) {
    Placement *placed = NEW(ctx, Placement);
    *placed = (Placement){get_text(record, "kind"),  get_text(record, "folder"), get_text(record, "release"),
                          get_text(record, "front"), get_text(record, "slot"),   change};
    return placed->kind && placed->folder && placed->release && placed->front && placed->slot ? placed : NULL;
}

// The steps are a record's last key, so what comes before them can be read alone.
static const json_t *read_outline(Context *ctx, const Change *change) {
    Bytes head = {0};
    const char *text =
        read_head(ctx, journal_record_path(ctx, change), USUAL_OUTLINE, &head) ? (const char *)head.data : "";
    const char *steps = strstr(text, ",\n  \"steps\": [");
    return steps ? json_parse(ctx, str_format(ctx, "%.*s}", (int)(steps - text), text)) : NULL;
}

static void read_record(Context *ctx, Change *change, bool with_steps) {
    const json_t *outline = with_steps ? NULL : read_outline(ctx, change);
    const json_t *record =
        outline ? outline : json_parse(ctx, read_text(ctx, journal_record_path(ctx, change), LARGEST_RECORD));
    List placements = get_items(ctx, record, "placements");
    change->time = get_number(record, "time");
    change->summary = get_text(record, "summary");
    change->translated_summary = get_text(record, "summary_zh");
    change->target = get_text(record, "target");
    EACH (const json_t, placement, placements) {
        list_add(ctx, &change->placements, read_placement(ctx, placement, change));
    }
    while (change->state < CHANGE_DAMAGED && !str_equal(state_names[change->state], get_text(record, "state"))) {
        change->state++;
    }
    List steps = get_items(ctx, record, "steps");
    EACH (const json_t, step, steps) {
        list_add(ctx, &change->steps, step_from_json(ctx, step));
    }
    bool whole = change->summary && (steps.count || outline) && change->steps.count == steps.count &&
                 change->placements.count == placements.count;
    if (get_number(record, "format") != JOURNAL_FORMAT || !whole || change->state == CHANGE_DAMAGED) {
        change->state = CHANGE_DAMAGED;
        change->target = change->translated_summary = NULL;
        change->placements = change->steps = (List){0};
        change->summary = get_number(record, "format") > JOURNAL_FORMAT ? "a record from a newer cudnnctl"
                                                                        : "a record that cannot be read";
    }
}

static List record_names(Context *ctx, const Journal *journal) {
    List names = {0};
    List records = {0};
    os_list(ctx, journal->folder, &names);
    EACH (const char, name, names) {
        list_add(ctx, &records, str_match(name, "######") ? name : NULL);
    }
    return records;
}

// A change that was stopped before it had a record has touched nothing. One that has lost its record has saved files.
static bool never_began(Context *ctx, const Change *change) {
    List saved = {0};
    return os_stat(ctx, journal_record_path(ctx, change)).kind == FILE_ABSENT &&
           !(os_list(ctx, journal_backup_folder(ctx, change), &saved) && saved.count);
}

void journal_tidy(Context *ctx, const Journal *journal) {
    EACH (const char, name, record_names(ctx, journal)) {
        Change change = {0};
        locate(ctx, journal, version_parse(name).part[0], &change);
        discard_tree(ctx, spare_path(ctx, journal_record_path(ctx, &change)));
        if (never_began(ctx, &change)) {
            discard_if_empty(ctx, journal_backup_folder(ctx, &change));
            discard_if_empty(ctx, change.folder);
        }
    }
}

static List read_records(Context *ctx, const Journal *journal, bool with_steps) {
    List changes = {0};
    EACH (const char, name, record_names(ctx, journal)) {
        Change *change = NEW(ctx, Change);
        locate(ctx, journal, version_parse(name).part[0], change);
        if (never_began(ctx, change)) {
            continue;
        }
        read_record(ctx, change, with_steps);
        list_add(ctx, &changes, change);
    }
    return changes;
}

List journal_changes(Context *ctx, const Journal *journal) {
    return read_records(ctx, journal, true);
}

List journal_outlines(Context *ctx, const Journal *journal) {
    return read_records(ctx, journal, false);
}

bool journal_set_state(Context *ctx, Change *change, ChangeState state) {
    json_t *record = json_keep(ctx, json_object());
    put_number(record, "format", JOURNAL_FORMAT);
    put_text(record, "state", state_names[state]);
    put_number(record, "time", change->time);
    put_text(record, "summary", change->summary);
    if (change->translated_summary) {
        put_text(record, "summary_zh", change->translated_summary);
    }
    put_text(record, "target", change->target);
    EACH (const Placement, placed, change->placements) {
        json_t *placement = append_object(put_array(record, "placements"));
        put_text(placement, "kind", placed->kind);
        put_text(placement, "folder", placed->folder);
        put_text(placement, "release", placed->release);
        put_text(placement, "front", placed->front);
        put_text(placement, "slot", placed->slot);
    }
    EACH (const Step, step, change->steps) {
        json_array_append_new(put_array(record, "steps"), step_to_json(step));
    }
    if (!replace_file(ctx, journal_record_path(ctx, change), json_print(ctx, record))) {
        return false;
    }
    change->state = state;
    return true;
}

bool journal_begin(Context *ctx, const Journal *journal, Change *change) {
    EACH (const Step, step, change->steps) {
        if (!utf8_is_valid(step->path) || !utf8_is_valid(str_or(step->before.identity, ""))) {
            return fail(ctx, "bad-path", "rename the folder, for example with convmv",
                        "cannot record \"%s\": its name is not UTF-8", step->path);
        }
    }
    locate(ctx, journal, version_parse(list_last(record_names(ctx, journal))).part[0] + 1, change);
    change->time = os_now();
    if (make_folders(ctx, journal_backup_folder(ctx, change)) && journal_set_state(ctx, change, CHANGE_APPLYING)) {
        return true;
    }
    discard_tree(ctx, change->folder);
    return false;
}

List standing_placements(Context *ctx, List changes) {
    List standing = {0};
    List slots = {0};
    for (size_t i = changes.count; i-- > 0;) {
        const Change *change = list_at(changes, i);
        EACH (const Placement, placement, change_is_in_effect(change) ? change->placements : (List){0}) {
            bool stands = !path_in(slots, placement->slot) && os_stat(ctx, placement->front).kind != FILE_ABSENT;
            list_add(ctx, &slots, placement->slot);
            list_add(ctx, &standing, stands ? placement : NULL);
        }
    }
    return standing;
}
