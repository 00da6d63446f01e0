// From the command line to a request.
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "commands.h"

typedef struct {
    const Command *command;
    Style style;
    bool wants_help, wants_version, named_command;
    bool has_input; // an argument, or the clipboard
    const char *argument, *language;
    const char *problem; // a format for `bad_word`; NULL when the line is right
    const char *bad_word;
    bool unknown_command;
    const Flag *meant_flag;
    bool has_extra_argument;
    const char *report_to; // set in an elevated step on Windows
} Invocation;

Invocation parse_arguments(int argc, char **argv, cudnnctl_request *request);
// The problem as a result, with a suggestion if there is one.
cudnnctl_result *usage_failure(const Invocation *call);

#endif
