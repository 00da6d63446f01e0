#include "core/catalog/drivers.h"

#include "core/catalog/table.h"

Version driver_cuda_ceiling(Context *ctx, Version driver) {
    Version ceiling = {0};
    EACH (const Row, row, table_rows(ctx, "cuda_releases.tsv")) {
        if (driver.part[0] >= version_parse(cell(row, "driver_branch")).part[0]) {
            ceiling = version_parse(cell(row, "cuda"));
        }
    }
    return ceiling;
}

Version cuda_newest_gpu(Context *ctx, Version cuda) {
    Version newest = {0};
    EACH (const Row, row, table_rows(ctx, "cuda_releases.tsv")) {
        if (version_agrees(version_parse(cell(row, "cuda")), cuda)) {
            newest = version_parse(cell(row, "max_cc"));
        }
    }
    return newest;
}

Version cuda_first_for_gpu(Context *ctx, Version capability) {
    EACH (const Row, row, table_rows(ctx, "cuda_releases.tsv")) {
        if (version_parse(cell(row, "max_cc")).part[0] >= capability.part[0]) {
            return version_parse(cell(row, "cuda"));
        }
    }
    return (Version){0};
}

const char *cuda_minimum_driver(Context *ctx, Version cuda, System system) {
    EACH (const Row, row, table_rows(ctx, "cuda_releases.tsv")) {
        if (version_agrees(version_parse(cell(row, "cuda")), cuda)) {
            return cell(row, system == SYSTEM_WINDOWS ? "min_driver_windows" : "min_driver_linux");
        }
    }
    return NULL;
}
