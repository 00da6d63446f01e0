#include "verify/gpu/statuses.h"

#include "core/catalog/table.h"

static const Row *status_row(Context *ctx, const char *function, int major, int status) {
    const char *number = str_format(ctx, "%d", status);
    if (str_starts(function, "cudnn")) {
        return table_find(ctx, "statuses.tsv", major >= 9 ? "cudnn9" : "cudnn8", number);
    }
    return table_find(ctx, "cuda_statuses.tsv", str_starts(function, "cublas") ? "cublas" : "driver", number);
}

const char *status_text(Context *ctx, const char *function, int major, int status) {
    const char *name = cell(status_row(ctx, function, major, status), "name");
    if (name) {
        return str_format(ctx, "%s (%d)", name, status);
    }
    return str_format(ctx, "status %d", status);
}

const char *status_finding(Context *ctx, const char *function, int major, int status) {
    return cell(status_row(ctx, function, major, status), "finding");
}
