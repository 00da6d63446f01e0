// From the command line to a request.
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "commands.h"

typedef struct {
    const Command *command;
    Style style;
    bool wants_help, wants_version, named_command;
    bool has_input;               // an argument, or the clipboard
    char problem[512], hint[256]; // empty when the line is right
} Invocation;

Invocation parse_arguments(int argc, char **argv, cudnnctl_request *request);

#endif
