#include "core/os/win/wide.h"

#include "core/base/path.h"
#include "core/os/failure.h"
#include "core/os/text.h"

#include <string.h>

wchar_t *widen(Context *ctx, const char *text) {
    size_t units = strlen(text) + 1;
    wchar_t *wide = ctx_alloc(ctx, units * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, (int)units);
    return wide;
}

wchar_t *widen_path(Context *ctx, const char *path) {
    if (!path_is_windows(path) || str_starts(path, "\\\\?\\")) {
        return widen(ctx, path);
    }
    // This form is taken literally, so `..` and `/` have to go first.
    path = path_clean(ctx, path);
    return widen(ctx, path[0] == '\\' ? str_format(ctx, "\\\\?\\UNC%s", path + 1) : str_format(ctx, "\\\\?\\%s", path));
}

char *narrow(Context *ctx, const wchar_t *text) {
    return os_decode_wide(ctx, text);
}

char *narrow_path(Context *ctx, const wchar_t *path) {
    char *text = narrow(ctx, path);
    if (str_starts(text, "\\\\?\\UNC\\")) {
        return str_format(ctx, "\\%s", text + 7);
    }
    return str_starts(text, "\\\\?\\") ? text + 4 : text;
}

const char *error_text(Context *ctx, DWORD error) {
    wchar_t words[512] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, error, 0, words, COUNT_OF(words),
                   NULL);
    return str_format(ctx, _("%s (Windows error %lu)"), str_trim(ctx, narrow(ctx, words)), error);
}

static Cause cause_of(DWORD error) {
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
        return CAUSE_NOT_FOUND;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
    case ERROR_CANCELLED:
        return CAUSE_NO_PERMISSION;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return CAUSE_DISK_FULL;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return CAUSE_IN_USE;
    default:
        return CAUSE_OTHER;
    }
}

void check_error_for_memory(DWORD error) {
    if (error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_OUTOFMEMORY) {
        out_of_memory();
    }
}

Error system_error(Context *ctx, const char *sentence, const char *path) {
    DWORD error = GetLastError();
    check_error_for_memory(error);
    return error_because(ctx, cause_of(error), sentence, path, error_text(ctx, error));
}

SystemFunction system_function(const wchar_t *library, const char *name) {
    HMODULE module = LoadLibraryExW(library, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (!module) {
        return NULL;
    }
    return (SystemFunction)GetProcAddress(module, name);
}
