// NVIDIA's driver and the GPUs.
#ifndef DIAGNOSIS_SURVEY_DRIVER_H
#define DIAGNOSIS_SURVEY_DRIVER_H

#include "diagnosis/machine/machine.h"

typedef struct {
    const char *name;
    Version capability; // 8.6
} Gpu;
typedef LIST_OF(Gpu) GpuList;

typedef enum {
    DRIVER_UNKNOWN, // it could not be asked
    DRIVER_ABSENT,
    DRIVER_WORKING,
    DRIVER_FILES_ONLY, // its files are there, but it did not answer
} DriverState;

// Where the driver's version is known from.
typedef enum { BASIS_NONE, BASIS_NVML, BASIS_DRIVER_API, BASIS_FILES } DriverBasis;

// What became of the child that asked the driver.
typedef enum { QUERY_ENDED, QUERY_CRASHED, QUERY_HUNG } DriverQuery;

typedef struct {
    DriverState state;
    const char *version;
    Version cuda_ceiling; // the newest CUDA that it runs
    DriverBasis basis;
    GpuList gpus;
    DriverQuery query;
    const char *kernel_version, *library_version; // Linux
    bool reports_mismatch;
} Driver;

Driver survey_driver(Machine *machine);
// The value of "basis" in JSON; NULL for BASIS_NONE.
const char *driver_basis_name(DriverBasis basis);

#endif
