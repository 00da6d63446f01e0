// NVIDIA's driver and the GPUs.
#ifndef SURVEY_DRIVER_H
#define SURVEY_DRIVER_H

#include "machine/machine.h"

typedef struct {
    const char *name;
    Version capability; // 8.6
} Gpu;

typedef enum {
    DRIVER_UNKNOWN, // it could not be asked
    DRIVER_ABSENT,
    DRIVER_WORKING,
    DRIVER_FILES_ONLY, // its files are there, but it did not answer
} DriverState;

typedef struct {
    DriverState state;
    const char *version;
    Version cuda_ceiling; // the newest CUDA that it runs
    const char *basis;    // "NVML", "driver API" or "files"
    List gpus;
    const char *trouble;                          // "crashed" or "hung"
    const char *kernel_version, *library_version; // Linux
    bool reports_mismatch;
} Driver;

Driver survey_driver(Machine *machine);

#endif
