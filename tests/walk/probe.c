// Has the real loader find each library that is named, and prints its path and version.
#include <stdio.h>
#include <stdlib.h>

typedef unsigned (*VersionCall)(void);

#ifdef _WIN32
#include <windows.h>

// Wine adds the registry's folders to any PATH that a program is started with.
static void set_search_path(void) {
    SetEnvironmentVariableW(L"PATH", _wgetenv(L"PROBE_PATH"));
}

static VersionCall load(const char *name) {
    HMODULE library = LoadLibraryA(name);
    if (!library) {
        return NULL;
    }
    wchar_t wide[MAX_PATH];
    char path[3 * MAX_PATH];
    GetModuleFileNameW(library, wide, MAX_PATH);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, NULL, NULL);
    printf("%s\t%s\t", name, path);
    return (VersionCall)(void (*)(void))GetProcAddress(library, "cudnnGetVersion");
}
#else
#include <dlfcn.h>
#include <link.h>

static void set_search_path(void) {}

static VersionCall load(const char *name) {
    // glibc's handle is the library's entry in the loader's list.
    struct link_map *library = dlopen(name, RTLD_NOW);
    if (!library) {
        return NULL;
    }
    printf("%s\t%s\t", name, library->l_name);
    union {
        void *object;
        VersionCall function;
    } symbol = {dlsym(library, "cudnnGetVersion")};
    return symbol.function;
}
#endif

int main(int argc, char **argv) {
    set_search_path();
    for (int i = 1; i < argc; i++) {
        VersionCall get_version = load(argv[i]);
        // cuDNN aborts when it lacks a part.
        (void)fflush(stdout);
        if (get_version) {
            printf("%u\n", get_version());
        }
    }
    return 0;
}
