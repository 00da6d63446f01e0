#include "os/access.h"

#include "os/failure.h"
#include "os/file.h"
#include "os/system.h"
#include "os/win/wide.h"

#include <restartmanager.h>

// A file that disappears when its handle closes, even if the process is killed.
static HANDLE create_passing_file(Context *ctx, const char *folder, const char *name) {
    return CreateFileW(widen_path(ctx, path_join(ctx, folder, name)), GENERIC_WRITE, 0, NULL, OPEN_ALWAYS,
                       FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
}

// Only trying accounts for ACLs, read-only volumes and controlled folders alike.
bool os_can_write(Context *ctx, const char *folder) {
    HANDLE trial = create_passing_file(ctx, folder, str_format(ctx, ".cudnnctl-%lu", GetCurrentProcessId()));
    if (trial == INVALID_HANDLE_VALUE) {
        return GetLastError() == ERROR_DISK_FULL;
    }
    CloseHandle(trial);
    return true;
}

uint64_t os_free_space(Context *ctx, const char *folder) {
    ULARGE_INTEGER available;
    return GetDiskFreeSpaceExW(widen_path(ctx, folder), &available, NULL, NULL) ? available.QuadPart : UINT64_MAX;
}

bool os_same_volume(Context *ctx, const char *a, const char *b) {
    wchar_t first[MAX_PATH];
    wchar_t second[MAX_PATH];
    return GetVolumePathNameW(widen_path(ctx, a), first, MAX_PATH) &&
           GetVolumePathNameW(widen_path(ctx, b), second, MAX_PATH) && _wcsicmp(first, second) == 0;
}

typedef DWORD(WINAPI *StartSession)(DWORD *, DWORD, WCHAR *);
typedef DWORD(WINAPI *RegisterResources)(DWORD, UINT, LPCWSTR *, UINT, RM_UNIQUE_PROCESS *, UINT, LPCWSTR *);
typedef DWORD(WINAPI *GetList)(DWORD, UINT *, UINT *, RM_PROCESS_INFO *, DWORD *);
typedef DWORD(WINAPI *EndSession)(DWORD);

static List ask_restart_manager(Context *ctx, const char *path) {
    StartSession start = (StartSession)system_function(L"rstrtmgr.dll", "RmStartSession");
    RegisterResources enlist = (RegisterResources)system_function(L"rstrtmgr.dll", "RmRegisterResources");
    GetList get_list = (GetList)system_function(L"rstrtmgr.dll", "RmGetList");
    EndSession end = (EndSession)system_function(L"rstrtmgr.dll", "RmEndSession");
    List holders = {0};
    DWORD session;
    WCHAR key[CCH_RM_SESSION_KEY + 1] = L"";
    if (!start || !enlist || !get_list || !end || start(&session, 0, key) != ERROR_SUCCESS) {
        return holders;
    }
    UINT count = 64;
    RM_PROCESS_INFO *processes = ctx_alloc(ctx, count * sizeof *processes);
    const wchar_t *file = widen(ctx, path);
    UINT needed = 0;
    DWORD reasons;
    if (enlist(session, 1, &file, 0, NULL, 0, NULL) == ERROR_SUCCESS &&
        get_list(session, &needed, &count, processes, &reasons) == ERROR_SUCCESS) {
        for (UINT i = 0; i < count && i < needed; i++) {
            list_add(ctx, &holders,
                     str_format(ctx, "%s (process %lu)", narrow(ctx, processes[i].strAppName),
                                processes[i].Process.dwProcessId));
        }
    }
    end(session);
    return holders;
}

const char *os_file_holder(Context *ctx, const char *path) {
    // A loaded DLL refuses writers, and a file opened without sharing refuses deletion.
    HANDLE handle = open_existing(ctx, path, GENERIC_WRITE | DELETE);
    if (handle != INVALID_HANDLE_VALUE) {
        CloseHandle(handle);
        return NULL;
    }
    if (GetLastError() != ERROR_SHARING_VIOLATION) {
        return NULL;
    }
    return str_or(str_join(ctx, ask_restart_manager(ctx, path), ", "), "another program");
}

const char *os_folder_identity(Context *ctx, const char *folder) {
    HANDLE handle = open_existing(ctx, folder, 0);
    if (handle == INVALID_HANDLE_VALUE) {
        return NULL;
    }
    BY_HANDLE_FILE_INFORMATION data;
    bool known = GetFileInformationByHandle(handle, &data);
    CloseHandle(handle);

    // Some network drives number no files.
    if (!known || (!data.nFileIndexHigh && !data.nFileIndexLow)) {
        return os_real_path(ctx, folder);
    }
    return str_format(ctx, "%lx-%lx%08lx", data.dwVolumeSerialNumber, data.nFileIndexHigh, data.nFileIndexLow);
}

struct Lock {
    HANDLE file;
};

void os_unlock(Lock *lock) {
    if (lock->file != INVALID_HANDLE_VALUE) {
        CloseHandle(lock->file);
        lock->file = INVALID_HANDLE_VALUE;
    }
}

static void unlock_with_context(void *lock) {
    os_unlock(lock);
}

LockOutcome os_try_lock(Context *ctx, const char *folder, Lock **lock) {
    HANDLE handle = create_passing_file(ctx, folder, ".cudnnctl-lock");
    if (handle != INVALID_HANDLE_VALUE) {
        *lock = NEW(ctx, Lock);
        (*lock)->file = handle;
        ctx_defer(ctx, unlock_with_context, *lock);
        return LOCK_TAKEN;
    }
    DWORD error = GetLastError();
    // While the last holder's file is being deleted, Windows denies access to its name.
    if (error == ERROR_SHARING_VIOLATION || (error == ERROR_ACCESS_DENIED && os_can_write(ctx, folder))) {
        return LOCK_BUSY;
    }
    SetLastError(error);
    fail_system(ctx, "lock", folder);
    return LOCK_FAILED;
}

bool os_is_locked(Context *ctx, const char *folder) {
    HANDLE handle = CreateFileW(widen_path(ctx, path_join(ctx, folder, ".cudnnctl-lock")), GENERIC_READ,
                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING, 0, NULL);
    if (handle == INVALID_HANDLE_VALUE) {
        return GetLastError() == ERROR_SHARING_VIOLATION;
    }
    CloseHandle(handle);
    return false;
}
