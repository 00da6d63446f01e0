#include "core/os/process.h"

#include "core/os/win/wide.h"

#include <string.h>

void os_child_prepare(void) {
    // Takes the current folder out of the search.
    SetDllDirectoryW(L"");
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
}

void os_child_write(const char *text) {
    DWORD written;
    WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), text, (DWORD)strlen(text), &written, NULL);
}

_Noreturn void os_child_exit(int status) {
    TerminateProcess(GetCurrentProcess(), (UINT)status);
    ExitProcess((UINT)status);
}

void *os_library_open(Context *ctx, const char *name, const char **problem) {
    HMODULE library = LoadLibraryW(strlen(name) < MAX_PATH ? widen(ctx, name) : widen_path(ctx, name));
    *problem = NULL;
    if (!library) {
        *problem = error_text(ctx, GetLastError());
    }
    return library;
}

Function os_library_function(void *library, const char *name) {
    return (Function)GetProcAddress(library, name);
}

const char *os_library_path(Context *ctx, const char *name) {
    HMODULE library = GetModuleHandleW(widen(ctx, name));
    wchar_t path[LONGEST_PATH];
    if (library && GetModuleFileNameW(library, path, LONGEST_PATH)) {
        return narrow_path(ctx, path);
    }
    return NULL;
}

void os_library_prefer(Context *ctx, const char *folder) {
    SetDllDirectoryW(widen(ctx, folder));
}
