// A Python extension module that imports cuDNN. It uses the stable ABI, so it needs no Python headers.
#include <stddef.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

enum { PYTHON_ABI = 3 };

typedef struct {
    ptrdiff_t references;
    void *type, *init, *index, *copy;
    const char *name, *doc;
    ptrdiff_t state_size;
    void *methods, *slots, *traverse, *clear, *release;
} ModuleDefinition;

void *PyModule_Create2(ModuleDefinition *definition, int abi);
int PyModule_AddIntConstant(void *module, const char *name, long value);
size_t cudnnGetVersion(void);

EXPORT void *PyInit_uses_cudnn(void) {
    static ModuleDefinition definition = {.references = 1, .name = "uses_cudnn", .state_size = -1};
    void *module = PyModule_Create2(&definition, PYTHON_ABI);
    PyModule_AddIntConstant(module, "version", (long)(unsigned)cudnnGetVersion());
    return module;
}
