// A system and a processor architecture. A zeroed platform is unknown.
#ifndef CORE_BASE_PLATFORM_H
#define CORE_BASE_PLATFORM_H

#include "core/base/context.h"

typedef enum { SYSTEM_UNKNOWN, SYSTEM_WINDOWS, SYSTEM_LINUX } System;
typedef enum { ARCH_UNKNOWN, ARCH_X86, ARCH_X86_64, ARCH_ARM64, ARCH_PPC64LE } Arch;

typedef struct {
    System system;
    Arch arch;
} Platform;

// "windows-x86_64", as NVIDIA spells it; NULL when the system is unknown.
const char *platform_name(Platform platform);
// "32-bit Windows", for sentences.
const char *platform_label(Platform platform);
Platform platform_parse(const char *name);
bool platform_equal(Platform a, Platform b);

// PATH or LD_LIBRARY_PATH, and what separates the entries of either.
const char *library_variable(System system);
const char *entry_separator(System system);
// `word` as one argument that can be pasted into the system's shell.
const char *shell_quote(Context *ctx, System system, const char *word);

#endif
