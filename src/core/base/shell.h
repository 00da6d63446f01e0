// Writing text into a shell's script so that it stays text.
#ifndef CORE_BASE_SHELL_H
#define CORE_BASE_SHELL_H

#include "core/base/context.h"
#include "core/base/list.h"

typedef enum { SHELL_POSIX, SHELL_FISH, SHELL_POWERSHELL, SHELL_CMD, SHELL_UNKNOWN } Shell;

// By its name or its program's path.
Shell shell_named(const char *name);
// Not for cmd, which has no such thing.
const char *shell_literal(Context *ctx, Shell shell, const char *text);
// One line that sets an environment variable, or removes it for NULL. cmd's is for a batch file.
const char *shell_assignment(Context *ctx, Shell shell, const char *name, const char *value);

#endif
