// How a child tells its parent what it found, in one stream with whatever foreign code prints.
#ifndef CORE_OS_CHILD_REPORT_H
#define CORE_OS_CHILD_REPORT_H

#include "core/os/process.h"

// The first argument that makes the program act as such a child.
#define CHILD_ARGUMENT "--internal-child"

typedef struct {
    const char *key, *value;
} Statement;
typedef LIST_OF(Statement) StatementList;

typedef struct {
    ChildResult result;
    StatementList statements;
    const char *obstacle; // why the child could not be started
    const char *chatter;  // the last lines that were not statements
} ChildReport;

void child_say(Context *ctx, const char *key, const char *value);
// Says "out-of-memory", and allocates nothing.
void child_say_out_of_memory(void);
// Returns whether the child started. That it did not is an answer, in the report, and no failure of the operation.
MUST_CHECK bool child_listen(Context *ctx, const Command *command, ChildReport *report);
// Runs out of memory too, if the child did: what it said is then not the whole answer.
void child_check_memory(Context *ctx, const ChildReport *report);
// Every value given for `key`, in order.
StringList child_said(Context *ctx, const ChildReport *report, const char *key);
const char *child_last_said(Context *ctx, const ChildReport *report, const char *key);
// CUDNNCTL_TIME_LIMIT, or `usual`.
int child_time_limit(Context *ctx, int usual);

#endif
