// The history of changes on disk: one folder for each, with its record and what it replaced.
#ifndef JOURNAL_JOURNAL_H
#define JOURNAL_JOURNAL_H

#include "journal/step.h"

enum { JOURNAL_FORMAT = 1 };

typedef enum {
    CHANGE_APPLYING, // if nobody holds the lock, it was interrupted
    CHANGE_APPLIED,
    CHANGE_UNDOING,
    CHANGE_UNDONE,
    CHANGE_KEPT, // applied, and its backups were let go
    CHANGE_DAMAGED,
} ChangeState;

typedef struct {
    const char *folder;
    const char *id_prefix; // tells the administrators' journal from the user's
} Journal;

// Where a change put a stored release.
typedef struct {
    const char *kind;    // "toolkit", "program", "python", "user" or "machine"
    const char *folder;  // the toolkit, the program's folder or the environment; else the folder on the search path
    const char *release; // its id in the store, or "cuda@X.Y" for a toolkit
    const char *front;   // one of its libraries, as placed
    const char *slot;    // a later placement in the same slot replaces this one
    const struct Change *change;
} Placement;

typedef struct Change {
    const Journal *journal;
    const char *id, *folder;
    uint64_t time; // milliseconds since 1970
    ChangeState state;
    const char *summary;
    const char *translated_summary; // if it was made in Chinese
    const char *target;             // the folder that it is about, or NULL
    List placements;
    List steps;
} Change;

// Oldest first. A record that cannot be read comes back as CHANGE_DAMAGED.
List journal_changes(Context *ctx, const Journal *journal);
// The same without their steps, which are most of a record and take most of the time.
List journal_outlines(Context *ctx, const Journal *journal);
// Gives the change its id and folder, and records it as CHANGE_APPLYING.
MUST_CHECK bool journal_begin(Context *ctx, const Journal *journal, Change *change);
MUST_CHECK bool journal_set_state(Context *ctx, Change *change, ChangeState state);
// Removes what a crash left of records that were being written or dropped. Needs the home's lock.
void journal_tidy(Context *ctx, const Journal *journal);
const char *journal_record_path(Context *ctx, const Change *change);
const char *journal_backup_folder(Context *ctx, const Change *change);
const char *journal_backup_path(Context *ctx, const Change *change, size_t step);
const char *change_state_name(ChangeState state);
bool change_is_in_effect(const Change *change);
// Being applied or undone, or interrupted in that.
bool change_is_unsettled(const Change *change);
// The placements of `changes` that still stand, newest first.
List standing_placements(Context *ctx, List changes);

#endif
