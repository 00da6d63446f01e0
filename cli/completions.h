// Completion scripts, from the table of commands.
#ifndef CLI_COMPLETIONS_H
#define CLI_COMPLETIONS_H

#include <stdbool.h>

// For a shell, or "man" for the man page. False when there is no such kind.
bool write_completions(const char *kind, bool as_json);

#endif
