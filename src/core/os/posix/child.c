#include "core/os/process.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void os_child_prepare(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void os_child_write(const char *text) {
    if (write(STDOUT_FILENO, text, strlen(text)) < 0) {
        os_child_exit(1);
    }
}

_Noreturn void os_child_exit(int status) {
    _exit(status);
}

void *os_library_open(Context *ctx, const char *name, const char **problem) {
    void *library = dlopen(name, RTLD_LAZY);
    *problem = NULL;
    if (!library) {
        *problem = str_copy(ctx, dlerror());
    }
    return library;
}

Function os_library_function(void *library, const char *name) {
    union {
        void *object;
        Function function;
    } symbol = {dlsym(library, name)};
    return symbol.function;
}

const char *os_library_path(Context *ctx, const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map = NULL;
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
        return str_copy(ctx, map->l_name);
    }
    return NULL;
}

void os_library_prefer(Context *ctx, const char *folder) {
    (void)ctx;
    (void)folder;
}
