// Has the Windows loader follow a script of loads, and prints each outcome with everything that is then in memory.
#include <windows.h>

#include <psapi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_MODULES = 256, LONGEST = 4096 };

// Where Windows fails with error 127, Wine binds the import to a stub that lies outside every module.
static int has_stubbed_import(HMODULE module) {
    const char *base = (const char *)module;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((const IMAGE_DOS_HEADER *)(void *)module)->e_lfanew);
    DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (const IMAGE_IMPORT_DESCRIPTOR *import = (const void *)(base + table); table && import->Name; import++) {
        for (const wchar_t *const *slot = (const void *)(base + import->FirstThunk); *slot; slot++) {
            HMODULE owner;
            if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                        GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                                    *slot, &owner)) {
                return 1;
            }
        }
    }
    return 0;
}

static void print_outcome(DWORD error) {
    HMODULE modules[MOST_MODULES];
    DWORD size = 0;
    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    printf("%s\t%lu\n", error ? "failed" : "loaded", error);
    for (size_t i = 0; i < size / sizeof(HMODULE); i++) {
        char path[LONGEST];
        GetModuleFileNameA(modules[i], path, LONGEST);
        printf("module\t%s\t%s\n", path, has_stubbed_import(modules[i]) ? "stubbed" : "");
    }
}

static void prepend_path(const char *folder) {
    char old[LONGEST] = "";
    char joined[2 * LONGEST];
    GetEnvironmentVariableA("PATH", old, LONGEST);
    (void)snprintf(joined, sizeof joined, "%s;%s", folder, old);
    SetEnvironmentVariableA("PATH", joined);
}

int main(int argc, char **argv) {
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX);
    print_outcome(0);
    for (int i = 1; i < argc; i++) {
        const char *subject = strchr(argv[i], '=') + 1;
        const char *colon = strchr(argv[i], ':');
        DWORD flags = colon && colon < subject ? strtoul(colon + 1, NULL, 16) : 0;
        wchar_t wide[LONGEST];
        MultiByteToWideChar(CP_ACP, 0, subject, -1, wide, LONGEST);
        if (strncmp(argv[i], "add=", 4) == 0) {
            AddDllDirectory(wide);
        } else if (strncmp(argv[i], "prefer=", 7) == 0) {
            SetDllDirectoryW(wide);
        } else if (strncmp(argv[i], "path=", 5) == 0) {
            prepend_path(subject);
        } else if (strncmp(argv[i], "defaults:", 9) == 0) {
            SetDefaultDllDirectories(flags);
        } else {
            print_outcome(LoadLibraryExW(wide, NULL, flags) ? 0 : GetLastError());
        }
    }
    return 0;
}
