#include "diagnosis/survey/driver.h"

#include "core/catalog/drivers.h"

#include <string.h>

enum { NVML_VERSION_MISMATCH = 18, CUDA_VERSION_MISMATCH = 803 };

// The value of the first "key value" statement with that key, or NULL.
static const char *stated(StringList statements, const char *key) {
    EACH (const char, line, statements) {
        if (str_starts(line, key) && (line[strlen(key)] == ' ' || !line[strlen(key)])) {
            return str_or(str_after(line, " "), "");
        }
    }
    return NULL;
}

static GpuList stated_gpus(Context *ctx, StringList statements, const char *key) {
    GpuList gpus = {0};
    EACH (const char, line, statements) {
        if (!str_starts(line, key)) {
            continue;
        }
        Gpu *gpu = NEW(ctx, Gpu);
        *gpu = (Gpu){str_or(str_after(line + strlen(key), " "), _("a GPU")), version_parse(line + strlen(key))};
        list_add(ctx, &gpus, gpu);
    }
    return gpus;
}

// 32.0.16.1047 is driver 610.47.
static const char *windows_file_version(Machine *machine) {
    EACH (const char, path, machine_find(machine, machine->windows_folder, "System32/nvcuda.dll|nvml.dll")) {
        Version file = machine_binary(machine, path)->file_version;
        int number = file.part[2] % 10 * 10000 + file.part[3];
        if (number >= 10000) {
            return str_format(machine->ctx, "%d.%02d", number / 100, number % 100);
        }
    }
    return NULL;
}

static void read_linux_files(Machine *machine, Driver *driver) {
    const char *banner = list_at(machine_lines(machine, "/proc/driver/nvidia/version", "NVRM*"), 0);
    EACH (const char, word, str_split(machine->ctx, banner, " \t")) {
        if (str_match(word, "###.#*")) {
            driver->kernel_version = word;
            break;
        }
    }

    const char *library = list_at(machine_cached_libraries(machine, "libcuda.so.1", machine->platform.arch), 0);
    if (!library) {
        return;
    }

    const char *real = path_name(machine_real_path(machine, library));
    if (str_match(real, "libcuda.so.###.#*")) {
        driver->library_version = str_after(real, ".so.");
    }
}

Driver survey_driver(Machine *machine) {
    Context *ctx = machine->ctx;
    StringList statements = machine_driver_statements(machine);
    Driver driver = {.version = stated(statements, "nvml-version")};
    const char *ending = stated(statements, "ended");
    if (ending) {
        driver.query = str_equal(ending, "hung") ? QUERY_HUNG : QUERY_CRASHED;
    }

    driver.gpus = stated_gpus(ctx, statements, "nvml-gpu ");
    if (!driver.gpus.count) {
        driver.gpus = stated_gpus(ctx, statements, "api-gpu ");
    }

    Version ceiling = version_parse(str_or(stated(statements, "nvml-cuda"), stated(statements, "api-cuda")));
    driver.cuda_ceiling = version_from_cuda_number((uint64_t)ceiling.part[0]);
    driver.reports_mismatch = version_parse(stated(statements, "nvml-status")).part[0] == NVML_VERSION_MISMATCH ||
                              version_parse(stated(statements, "api-status")).part[0] == CUDA_VERSION_MISMATCH;

    const char *from_files;
    if (machine->windows_folder) {
        from_files = windows_file_version(machine);
    } else {
        read_linux_files(machine, &driver);
        from_files = str_or(driver.kernel_version, driver.library_version);
    }

    if (driver.version || driver.gpus.count) {
        driver.state = DRIVER_WORKING;
        driver.basis = driver.version ? BASIS_NVML : BASIS_DRIVER_API;
    } else if (from_files || ending || driver.reports_mismatch || driver.cuda_ceiling.count) {
        driver.state = DRIVER_FILES_ONLY;
        driver.basis = BASIS_FILES;
    } else if (stated(statements, "done")) {
        driver.state = DRIVER_ABSENT;
    } else {
        driver.state = DRIVER_UNKNOWN;
    }

    driver.version = str_or(driver.version, from_files);
    if (!driver.cuda_ceiling.count) {
        driver.cuda_ceiling = driver_cuda_ceiling(ctx, version_parse(driver.version));
    }
    return driver;
}

const char *driver_basis_name(DriverBasis basis) {
    static const char *const names[] = {
        [BASIS_NVML] = "NVML", [BASIS_DRIVER_API] = "driver API", [BASIS_FILES] = "files"};
    return names[basis];
}
