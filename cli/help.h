// --help, and the man page, both from the table of commands.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "commands.h"

// For all commands when `command` is NULL.
void show_help(const Command *command);
void write_man_page(void);

#endif
