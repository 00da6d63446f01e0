// A stand-in for one library of cuDNN. It loads its parts as the real one does, and computes nothing.
// STANDIN_FAULT makes the last version check abort, hang or report a mismatch.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
#define OPEN(name) LoadLibraryA(name)
#define FIND(library, name) GetProcAddress(library, name)
#define PAUSE() Sleep(1000)
#else
#include <dlfcn.h>
#include <unistd.h>
#define EXPORT
#define OPEN(name) dlopen(name, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#define PAUSE() sleep(1)
#endif

#ifndef NUMBER
#define NUMBER 90500
#define MARK 0x090500
#define NAMED "libcublasLt.so.12"
#define CHECK cudnnOpsVersionCheck
#endif

typedef unsigned (*Call)(void);

EXPORT const char *named(void) {
    return NAMED;
}

#ifdef FORWARDS
static unsigned forward(const char *library, const char *function) {
    void *part = OPEN(library);
    Call call = part ? (Call)FIND(part, function) : NULL;
    if (!call) {
        printf("Could not locate %s. Please make sure it is in your library path!\n", library);
        (void)fflush(stdout);
        abort();
    }
    return call();
}
#define FORWARD(function, library)                                                                                     \
    EXPORT unsigned function(void) {                                                                                   \
        return forward(library, #function);                                                                            \
    }
FORWARDS
#else
EXPORT const unsigned cudnn_ops_infer_version = MARK;

EXPORT unsigned cudnnGetVersion(void) {
    return NUMBER;
}

#ifdef CUDART
EXPORT unsigned cudnnGetCudartVersion(void) {
    return CUDART;
}
#endif

#ifdef CHECK
EXPORT unsigned CHECK(void) {
    const char *fault = getenv("STANDIN_FAULT");
    if (fault && strcmp(fault, "abort") == 0) {
        abort();
    }
    while (fault && strcmp(fault, "hang") == 0) {
        PAUSE();
    }
    return fault ? 1002 : 0;
}
#endif
#endif
