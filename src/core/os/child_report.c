#include "core/os/child_report.h"

#include "core/base/version.h"
#include "core/os/files.h"
#include "core/os/system.h"

#include <string.h>

// The scripts in data/python write the same lines.
#define MARK "@cudnnctl "

enum { CHATTER_LINES = 4 };

void child_say(Context *ctx, const char *key, const char *value) {
    os_child_write(str_format(ctx, "\n" MARK "%s %s\n", key, str_join(ctx, str_split(ctx, value, "\r\n"), " ")));
}

void child_say_out_of_memory(void) {
    os_child_write("\n" MARK "out-of-memory \n");
}

bool child_listen(Context *ctx, const Command *command, ChildReport *report) {
    *report = (ChildReport){0};
    Error error;
    if (!os_try_run(ctx, command, &report->result, &error)) {
        report->obstacle = error.message;
        return false;
    }

    StringList chatter = {0};
    EACH (const char, line, str_split(ctx, report->result.output, "\r\n")) {
        if (!str_starts(line, MARK)) {
            list_add(ctx, &chatter, line);
            continue;
        }
        const char *key = line + strlen(MARK);
        Statement *statement = NEW(ctx, Statement);
        *statement = (Statement){str_slice(ctx, key, strcspn(key, " ")), str_or(str_after(key, " "), "")};
        list_add(ctx, &report->statements, statement);
    }

    StringList last = {0};
    for (size_t i = chatter.count > CHATTER_LINES ? chatter.count - CHATTER_LINES : 0; i < chatter.count; i++) {
        list_add(ctx, &last, decode_text(ctx, bytes_of(list_at(chatter, i))));
    }
    report->chatter = str_join(ctx, last, " ");
    return true;
}

void child_check_memory(Context *ctx, const ChildReport *report) {
    if (child_last_said(ctx, report, "out-of-memory")) {
        out_of_memory();
    }
}

StringList child_said(Context *ctx, const ChildReport *report, const char *key) {
    StringList values = {0};
    EACH (const Statement, statement, report->statements) {
        if (str_equal(statement->key, key)) {
            list_add(ctx, &values, statement->value);
        }
    }
    return values;
}

const char *child_last_said(Context *ctx, const ChildReport *report, const char *key) {
    return list_last(child_said(ctx, report, key));
}

int child_time_limit(Context *ctx, int usual) {
    int seconds = version_parse(os_variable(ctx, "CUDNNCTL_TIME_LIMIT")).part[0];
    return seconds ? seconds : usual;
}
