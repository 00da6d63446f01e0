// Questions about variables, the registry, the driver, and cudnnctl's own changes.
#include "journal/home.h"
#include "machine/answers.h"
#include "os/child_report.h"
#include "os/system.h"

#include <string.h>

enum { DRIVER_TIME_LIMIT = 20 };

static json_t *inquire_variable(Machine *machine, const Question *question) {
    return json_text(os_variable(machine->ctx, question->path));
}

const char *machine_variable(Machine *machine, const char *name) {
    return json_string_value(machine_answer(machine, "variable", inquire_variable, &(Question){.path = name}));
}

static json_t *matching_names(Context *ctx, List settings, const char *pattern) {
    List matching = {0};
    EACH (const char, setting, settings) {
        list_add(ctx, &matching, str_match(str_slice(ctx, setting, strcspn(setting, "=")), pattern) ? setting : NULL);
    }
    str_sort(matching);
    return json_texts(matching);
}

static json_t *inquire_variables(Machine *machine, const Question *question) {
    return matching_names(machine->ctx, os_variables(machine->ctx), question->path);
}

List machine_variables(Machine *machine, const char *pattern) {
    return machine_answer_texts(machine, "variables", inquire_variables, &(Question){.path = pattern});
}

static json_t *inquire_registry(Machine *machine, const Question *question) {
    return matching_names(machine->ctx, os_registry_values(machine->ctx, question->path), question->detail);
}

List machine_registry(Machine *machine, const char *key, const char *pattern) {
    return machine_answer_texts(machine, "registry", inquire_registry, &(Question){.path = key, .detail = pattern});
}

List machine_split_path(Machine *machine, const char *value) {
    Context *ctx = machine->ctx;
    bool windows = machine->platform.system == SYSTEM_WINDOWS;
    List folders = {0};
    EACH (const char, entry, str_fields(ctx, value, *entry_separator(machine->platform.system))) {
        list_add(ctx, &folders, *entry || !windows ? path_resolve(ctx, machine->current_folder, entry) : NULL);
    }
    return folders;
}

List machine_search_path(Machine *machine, const char *variable) {
    return machine_split_path(machine, machine_variable(machine, variable));
}

static json_t *inquire_driver(Machine *machine, const Question *question) {
    (void)question;
    Context *ctx = machine->ctx;
    Command command = {.arguments = list_of(ctx, machine_helper(machine)),
                       .time_limit = child_time_limit(ctx, DRIVER_TIME_LIMIT)};
    list_add(ctx, &command.arguments, CHILD_ARGUMENT);
    list_add(ctx, &command.arguments, "driver");
    ChildReport report;
    if (!machine->helper) {
        return json_texts(list_of(ctx, "not-asked"));
    }
    if (!child_listen(ctx, &command, &report)) {
        return json_texts(list_of(ctx, str_format(ctx, "not-asked %s", ctx_take_error(ctx).message)));
    }
    List lines = {0};
    EACH (const Statement, statement, report.statements) {
        list_add(ctx, &lines, str_format(ctx, "%s %s", statement->key, statement->value));
    }
    if (!child_last_said(ctx, &report, "done")) {
        list_add(ctx, &lines, report.result.ending == CHILD_TIMED_OUT ? "ended hung" : "ended crashed");
    }
    return json_texts(lines);
}

List machine_driver_statements(Machine *machine) {
    return machine_answer_texts(machine, "driver", inquire_driver, &(Question){0});
}

static json_t *inquire_placed(Machine *machine, const Question *question) {
    (void)question;
    Context *ctx = machine->ctx;
    List fronts = {0};
    EACH (const Placement, placement, all_placements(ctx)) {
        list_add(ctx, &fronts, placement->front);
    }
    return json_texts(fronts);
}

List machine_placed_fronts(Machine *machine) {
    return machine_answer_texts(machine, "placed", inquire_placed, &(Question){0});
}

static json_t *inquire_unsettled(Machine *machine, const Question *question) {
    (void)question;
    Context *ctx = machine->ctx;
    List lines = {0};
    EACH (const Change, change, troubled_changes(ctx)) {
        list_add(ctx, &lines,
                 str_format(ctx, "%s\t%s\t%s\t%s", change->id, change_state_name(change->state), change->folder,
                            change->summary));
    }
    return json_texts(lines);
}

List machine_unsettled_changes(Machine *machine) {
    return machine_answer_texts(machine, "unsettled", inquire_unsettled, &(Question){0});
}

static json_t *inquire_store(Machine *machine, const Question *question) {
    (void)question;
    const Home *home = user_home(machine->ctx);
    return json_text(home ? home->store : NULL);
}

const char *machine_store(Machine *machine) {
    return json_string_value(machine_answer(machine, "store", inquire_store, &(Question){0}));
}

void machine_assume_variable(Machine *machine, const char *name, const char *value) {
    machine_variable(machine, name);
    put_text(json_object_get(machine->answers, "variable"), name, value);
}
