// UTF-16 at the edge of Windows' calls.
#ifndef CORE_OS_WIN_WIDE_H
#define CORE_OS_WIN_WIDE_H

#include "core/base/str.h"

#include <windows.h>

wchar_t *widen(Context *ctx, const char *text);
// In the `\\?\` form, which has no length limit.
wchar_t *widen_path(Context *ctx, const char *path);
char *narrow(Context *ctx, const wchar_t *text);
// Without the `\\?\`.
char *narrow_path(Context *ctx, const wchar_t *path);
// Shares the file with everyone, and waits for a scanner that does not.
HANDLE open_existing(Context *ctx, const char *path, DWORD access);

// Windows' own sentence for an error, with its number.
const char *error_text(Context *ctx, DWORD error);

typedef void (*SystemFunction)(void);
// A function from a DLL in the system folder that is not a KnownDLL: importing it would search beside the program.
SystemFunction system_function(const wchar_t *library, const char *name);

enum { LONGEST_PATH = 32768 };

// Leaves if the error says that memory has run out.
void check_error_for_memory(DWORD error);

#endif
