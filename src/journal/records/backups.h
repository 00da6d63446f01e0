// The files that changes have saved, found by their content, so that they serve a place that was moved or copied.
#ifndef JOURNAL_RECORDS_BACKUPS_H
#define JOURNAL_RECORDS_BACKUPS_H

#include "journal/records/journal.h"

// The paths of what the change keeps now.
StringList backup_paths(Context *ctx, const Change *change);
StringList backup_paths_of_all(Context *ctx, ChangeList changes);
// The name that a backup had in its place.
const char *backup_original_name(const char *path);
// Among `backups`, one that had that name and has those bytes; NULL when there is none.
const char *backup_find(Context *ctx, StringList backups, const char *name, Node content);

#endif
