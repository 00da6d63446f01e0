// Test-only: fails one allocation. FAULT_MEMORY is its number, or 0 to fail none and print how many there were.
// On Linux these functions replace the C library's for the whole process. On Windows the linker puts them before the
// program and its static libraries.
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long count;
static long chosen = -1;

static void print_count(void) {
    (void)fprintf(stderr, "allocations: %ld\n", (long)count);
}

// Children do not get the variable.
__attribute__((constructor)) static void read_setting(void) {
    static char no_fault[] = "FAULT_MEMORY=";
    const char *number = getenv("FAULT_MEMORY");
    if (!number || !*number) {
        return;
    }
    long wanted = strtol(number, NULL, 10);
    putenv(no_fault);
    if (!wanted) {
        (void)atexit(print_count);
    }
    count = 0;
    chosen = wanted;
}

// A sanitizer brings an allocator of its own.
#ifndef CUDNNCTL_SANITIZED

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): the system's names
#ifdef _WIN32
#define OURS(name) __wrap_##name
#define REAL(name) __real_##name
void *OURS(malloc)(size_t size);
void *OURS(calloc)(size_t items, size_t size);
void *OURS(realloc)(void *memory, size_t size);
#else
#define OURS(name) name
#define REAL(name) __libc_##name
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t items, size_t size);
void *REAL(realloc)(void *memory, size_t size);

static bool strikes(void) {
    if (++count != chosen) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

void *OURS(malloc)(size_t size) {
    return strikes() ? NULL : REAL(malloc)(size);
}

void *OURS(calloc)(size_t items, size_t size) {
    return strikes() ? NULL : REAL(calloc)(items, size);
}

void *OURS(realloc)(void *memory, size_t size) {
    return strikes() ? NULL : REAL(realloc)(memory, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

#endif
