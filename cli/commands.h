// The commands and their flags: the one table behind parsing, help, completions and the man page.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "output.h"

typedef struct {
    const char *name;
    const char *value; // what it takes, in brackets if that may be left out; NULL for a switch
    const char *help;  // NULL for one that only cudnnctl itself passes
    char letter;
    const char *only; // the one command that it has this meaning for; NULL for all others
} Flag;

// The flags that only change how a result is shown.
typedef struct {
    bool json, verbose, markdown, csv;
} Style;

typedef struct {
    const char *name, *arguments, *summary;
    size_t most_arguments;
    const char *flags;                                 // names, each with a space on both sides
    cudnnctl_result *(*run)(const cudnnctl_request *); // NULL for the one that prints these tables
    void (*show)(Value result, Style style);           // NULL where the output is not a report
} Command;

// Both end with a zeroed entry.
extern const Command commands[];
extern const Flag flags[];

#define COMPLETION_KINDS "bash|zsh|fish|powershell|man"

// NULL when there is none of that name.
const Command *find_command(const char *name);
bool flag_is_common(const Flag *flag);
bool command_takes(const Command *command, const Flag *flag);
// Whether that row is the one that help shows for the command.
bool command_shows(const Command *command, const Flag *flag);
// The first row from `flag` on that it shows, or NULL.
const Flag *next_shown_flag(const Command *command, const Flag *flag);
// NOLINTNEXTLINE(bugprone-macro-parentheses): `flag` is a name that is being declared
#define EACH_FLAG(flag, command) for (const Flag *flag = flags; (flag = next_shown_flag(command, flag)); flag++)

void show_doctor(Value result, Style style);
void show_fix(Value result, Style style);
void show_explain(Value result, Style style);
// Takes a paste from the terminal, as the request's log.
void ask_for_log(cudnnctl_request *request);
void show_match(Value result, Style style);
void show_env(Value result, Style style);
void show_build_flags(Value result, Style style);
void show_lock(Value result, Style style);
void show_sync(Value result, Style style);
void show_why(Value result, Style style);
void show_snapshot(Value result, Style style);
void show_diff(Value result, Style style);
void show_inspect(Value result, Style style);
void show_install(Value result, Style style);
void show_list(Value result, Style style);
void show_remove(Value result, Style style);
void show_history(Value result, Style style);
void show_undo(Value result, Style style);
void show_recover(Value result, Style style);
void show_verify(Value result, Style style);
void show_bench(Value result, Style style);

#endif
