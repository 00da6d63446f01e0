// What the computing stand-ins share. The driver owns the memory, the clock and the faults, as the real one would.
#ifndef STANDINS_GPU_H
#define STANDINS_GPU_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define OPEN(name) LoadLibraryA(name)
#define FIND(library, name) GetProcAddress(library, name)
#define PAUSE() Sleep(1000)
#define DRIVER_NAME "nvcuda.dll"
#else
#include <dlfcn.h>
#include <unistd.h>
#define OPEN(name) dlopen(name, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#define PAUSE() sleep(1)
#define DRIVER_NAME "libcuda.so.1"
#endif

typedef struct {
    // The bytes behind a device address. Aborts unless they lie in one allocation.
    void *(*memory)(const void *address, size_t size);
    // Moves the clock that events read. Nothing else does, so every time is exact.
    void (*spend)(double milliseconds);
    // STANDIN_GPU_FAULT is WHAT:WHERE or WHAT:WHERE:GPU. Aborts and hangs by itself; else gives WHAT, or "".
    const char *(*fault)(const char *where);
    bool has_context;
} Hardware;

static inline const Hardware *hardware(void) {
    void *driver = OPEN(DRIVER_NAME);
    return driver ? (const Hardware *)FIND(driver, "standin_hardware") : NULL;
}

// A fault that is a number is the status to return.
static inline int status_of(const char *fault) {
    return (int)strtol(fault, NULL, 10);
}

#endif
