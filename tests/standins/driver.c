// A stand-in for NVML and the driver API. STANDIN_DRIVER is "version,cuda,major,minor", or "hang".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

static const char *field(int index) {
    const char *text = getenv("STANDIN_DRIVER");
    while (text && index-- > 0) {
        text = strchr(text, ',');
        text = text ? text + 1 : NULL;
    }
    return text ? text : "";
}

static int number(int index, int *value) {
    *value = (int)strtol(field(index), NULL, 10);
    return 0;
}

static int start(int status_without_driver) {
    while (strcmp(field(0), "hang") == 0) {
    }
    if (strcmp(field(0), "mismatch") == 0) {
        return 18;
    }
    return *field(0) ? 0 : status_without_driver;
}

EXPORT int nvmlInit_v2(void) {
    return start(9);
}

EXPORT int nvmlSystemGetDriverVersion(char *text, unsigned size) {
    return snprintf(text, size, "%.*s", (int)strcspn(field(0), ","), field(0)) < 0;
}

EXPORT int nvmlSystemGetCudaDriverVersion(int *version) {
    return number(1, version);
}

EXPORT int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = 1;
    return 0;
}

EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) {
    *device = NULL;
    return index != 0;
}

EXPORT int nvmlDeviceGetName(void *device, char *text, unsigned size) {
    return device || snprintf(text, size, "Stand-in GPU") < 0;
}

EXPORT int nvmlDeviceGetCudaComputeCapability(void *device, int *major, int *minor) {
    return device || number(2, major) || number(3, minor);
}

EXPORT int cuInit(unsigned flags) {
    return flags ? 1 : start(100);
}

EXPORT int cuDriverGetVersion(int *version) {
    return number(1, version);
}

EXPORT int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

EXPORT int cuDeviceGet(int *device, int index) {
    *device = index;
    return 0;
}

EXPORT int cuDeviceGetName(char *text, int size, int device) {
    return device || nvmlDeviceGetName(NULL, text, (unsigned)size);
}

EXPORT int cuDeviceGetAttribute(int *value, int attribute, int device) {
    return device || number(attribute == 75 ? 2 : 3, value);
}
