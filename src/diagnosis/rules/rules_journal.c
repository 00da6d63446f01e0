// What has happened to cudnnctl's own changes.
#include "diagnosis/rules/rules.h"

static void judge_placed_files(Judge *judge) {
    EACH (const Copy, copy, judge->survey->copies) {
        if (!copy->missing.count) {
            continue;
        }
        EACH (const char, front, machine_placed_fronts(judge->machine)) {
            if (path_equal(path_parent(judge->ctx, front), copy->folder)) {
                report(judge->findings, FINDING_PLACED_FILE_GONE, "path", copy->folder, NULL);
            }
        }
    }
}

// `state` is as the journal and snapshots spell it.
static FindingId unsettled_finding(const char *state) {
    if (str_equal(state, "damaged")) {
        return FINDING_JOURNAL_DAMAGED;
    }
    if (str_equal(state, "undoing")) {
        return FINDING_INTERRUPTED_UNDO;
    }
    return FINDING_INTERRUPTED_CHANGE;
}

void judge_journal(Judge *judge) {
    Context *ctx = judge->ctx;
    EACH (const char, line, machine_unsettled_changes(judge->machine)) {
        StringList fields = str_fields(ctx, line, '\t');
        report(judge->findings, unsettled_finding(list_at(fields, 1)), "id", list_at(fields, 0), "path",
               list_at(fields, 2), "summary", list_at(fields, 3), NULL);
    }

    judge_placed_files(judge);

    for (PlaceKind kind = PLACE_USER; kind <= PLACE_MACHINE; kind++) {
        EACH (const char, folder, machine_dangling_entries(judge->machine, place_kind_name(kind))) {
            report(judge->findings, FINDING_STORED_VERSION_GONE, "path", folder, "scope", place_kind_name(kind), NULL);
        }
    }
}
