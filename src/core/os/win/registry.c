#include "core/os/registry.h"
#include "core/os/failure.h"
#include "core/os/win/wide.h"

#include <string.h>

enum { BROADCAST_MS = 5000 };

static LSTATUS open_key(Context *ctx, const char *path, REGSAM access, HKEY *key) {
    const char *inside = str_after(path, "\\");
    const wchar_t *name = widen(ctx, str_slice(ctx, inside, (size_t)(strrchr(inside, '\\') - inside)));
    HKEY root = str_starts(path, "HKCU\\") ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE;
    return RegOpenKeyExW(root, name, 0, access, key);
}

static const wchar_t *value_name(Context *ctx, const char *path) {
    return widen(ctx, strrchr(path, '\\') + 1);
}

static bool fail_with(Context *ctx, LSTATUS status, const char *sentence, const char *path) {
    SetLastError((DWORD)status);
    return fail_system(ctx, sentence, path);
}

bool os_registry_read(Context *ctx, const char *path, StoredValue *value) {
    *value = (StoredValue){0};
    HKEY key;
    DWORD type = 0;
    DWORD size = 0;
    wchar_t *data = NULL;
    LSTATUS status = open_key(ctx, path, KEY_QUERY_VALUE, &key);
    if (status == ERROR_SUCCESS) {
        status = RegQueryValueExW(key, value_name(ctx, path), NULL, &type, NULL, &size);
        data = ctx_alloc(ctx, size + 2 * sizeof *data);
        if (status == ERROR_SUCCESS) {
            status = RegQueryValueExW(key, value_name(ctx, path), NULL, &type, (BYTE *)data, &size);
        }
        RegCloseKey(key);
    }
    if (status == ERROR_FILE_NOT_FOUND) {
        return true;
    }
    if (status != ERROR_SUCCESS) {
        return fail_with(ctx, status, CANNOT_READ, path);
    }

    *value = (StoredValue){narrow(ctx, data), type == REG_EXPAND_SZ};
    if (((type == REG_SZ || type == REG_EXPAND_SZ) && wcscmp(widen(ctx, value->text), data) == 0)) {
        return true;
    }
    return fail(ctx, ERR_BAD_SETTING, _("save it again in System Properties > Environment Variables"),
                _("\"%s\" is not valid text, so cudnnctl leaves it alone"), path);
}

typedef LRESULT(WINAPI *SendCall)(HWND, UINT, WPARAM, LPARAM, UINT, UINT, PDWORD_PTR);

void os_registry_announce(void) {
    SendCall send_message = (SendCall)system_function(L"user32.dll", "SendMessageTimeoutW");
    if (send_message) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how Windows defines HWND_BROADCAST
        send_message(HWND_BROADCAST, WM_SETTINGCHANGE, 0, (LPARAM)L"Environment", SMTO_ABORTIFHUNG, BROADCAST_MS, NULL);
    }
}

bool os_registry_write(Context *ctx, const char *path, StoredValue value) {
    HKEY key;
    LSTATUS status = open_key(ctx, path, KEY_SET_VALUE | KEY_QUERY_VALUE, &key);
    if (status != ERROR_SUCCESS) {
        return fail_with(ctx, status, CANNOT_CHANGE, path);
    }

    if (value.text) {
        const wchar_t *data = widen(ctx, value.text);
        status = RegSetValueExW(key, value_name(ctx, path), 0, value.expands ? REG_EXPAND_SZ : REG_SZ,
                                (const BYTE *)data, (DWORD)((wcslen(data) + 1) * sizeof *data));
    } else {
        status = RegDeleteValueW(key, value_name(ctx, path));
    }
    if (status == ERROR_SUCCESS) {
        status = RegFlushKey(key);
    }
    RegCloseKey(key);
    if (status == ERROR_SUCCESS) {
        return true;
    }
    return fail_with(ctx, status, CANNOT_CHANGE, path);
}

bool os_registry_can_write(Context *ctx, const char *path) {
    HKEY key;
    return open_key(ctx, path, KEY_SET_VALUE, &key) == ERROR_SUCCESS && RegCloseKey(key) == ERROR_SUCCESS;
}

const char *os_registry_expand(Context *ctx, const char *text) {
    const wchar_t *wide = widen(ctx, text);
    DWORD length = ExpandEnvironmentStringsW(wide, NULL, 0);
    wchar_t *expanded = ctx_alloc(ctx, (length + 1) * sizeof *expanded);
    ExpandEnvironmentStringsW(wide, expanded, length);
    return narrow(ctx, expanded);
}
