// Has glibc follow a script of loads, and prints each outcome with everything that is then in memory.
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPEN_GLOBAL = 0x10000 };

typedef void (*Opener)(const char *name, void **library);

static int print_module(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size;
    (void)unused;
    printf("module\t%s\n", info->dlpi_name);
    return 0;
}

static void print_outcome(const char *problem) {
    printf("%s\t%s\n", problem ? "failed" : "loaded", problem ? problem : "");
    dl_iterate_phdr(print_module, NULL);
}

// Each test library exports a function that calls dlopen from inside it.
static Opener opener_of(char *caller) {
    void *library = dlopen(caller, RTLD_NOW | RTLD_NOLOAD);
    union {
        void *object;
        Opener function;
    } symbol = {library ? dlsym(library, "open_from_here") : NULL};
    return symbol.function;
}

int main(int argc, char **argv) {
    print_outcome(NULL);
    for (int i = 1; i < argc; i++) {
        char *subject = strchr(argv[i], '=');
        void *library = NULL;
        *subject++ = '\0';
        if (strncmp(argv[i], "from:", 5) == 0) {
            Opener open_there = opener_of(argv[i] + 5);
            if (!open_there) {
                continue;
            }
            open_there(subject, &library);
        } else {
            library = dlopen(subject,
                             RTLD_NOW | (strtoul(strchr(argv[i], ':') + 1, NULL, 16) & OPEN_GLOBAL ? RTLD_GLOBAL : 0));
        }
        print_outcome(library ? NULL : dlerror());
    }
    return 0;
}
