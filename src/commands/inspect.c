#include "core/catalog/releases.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/survey/driver.h"
#include "diagnosis/survey/target.h"
#include "releases/inspection.h"

enum { SURPRISINGLY_SMALL = 1000000 };

static void put_package(Context *ctx, json_t *object, const Package *package) {
    put_version(ctx, object, "cudnn", package->build.cudnn);
    put_version(ctx, object, "cuda", package->build.cuda);
    put_text(object, "platform", platform_name(package->build.platform));
    put_text(object, "cudnn_basis", basis_name(package->cudnn_basis));
    put_text(object, "cuda_basis", basis_name(package->cuda_basis));
    put_text(object, "runs_on", release_cuda_range(ctx, package->build.cudnn, package->build.cuda));
    put_text(object, "folder", package->folder);
    put_flag(object, "complete", !package->fault.code);

    json_t *counts = put(object, "counts", json_object());
    put_number(counts, "libraries", package_count(package, ROLE_LIBRARY));
    put_number(counts, "headers", package_count(package, ROLE_HEADER));
    put_number(counts, "import_libraries", package_count(package, ROLE_LINKER_INPUT));
    EACH (const PackageFile, file, package->files) {
        if (file->link) {
            continue;
        }
        json_t *record = append_object(put_array(object, "files"));
        put_text(record, "path", file->relative);
        put_number(record, "size", file->size);
    }
}

static void put_suitability(Operation *op, const Package *package) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    json_t *computer = put(op->result, "this_computer", json_object());
    bool same = platform_equal(machine->platform, package->build.platform);
    put_text(computer, "platform", platform_name(machine->platform));
    put_flag(computer, "platform_fits", same);

    Driver driver = {0};
    ToolkitList installed = {0};
    if (same) {
        driver = survey_driver(machine);
        installed = survey_toolkits(machine);
    }
    put_text(computer, "driver", driver.version);
    if (driver.cuda_ceiling.count && package->build.cuda.count) {
        put_flag(computer, "driver_fits", version_compare(driver.cuda_ceiling, cuda_series(package->build.cuda)) >= 0);
    } else {
        put(computer, "driver_fits", json_null());
    }

    Version floor = release_oldest_gpu(ctx, package->build.cudnn, package->build.cuda);
    EACH (const Gpu, gpu, driver.gpus) {
        if (version_compare(gpu->capability, floor) < 0) {
            add_note(op, str_format(ctx, _("%s is too old for this release, which needs compute capability %s"),
                                    gpu->name, version_text(ctx, floor)));
        }
    }

    json_t *toolkits = put_array(computer, "toolkits");
    EACH (const Toolkit, toolkit, installed) {
        json_t *record = append_object(toolkits);
        put_text(record, "path", toolkit->root);
        put_version(ctx, record, "version", toolkit->version);
        put_text(
            record, "fit",
            fit_name(release_fit(ctx, package->build.cudnn, package->build.cuda, version_cut(toolkit->version, 2))));
    }
}

static void put_name(Operation *op, const Inspection *inspection, const Package *package) {
    json_t *fields = put_array(op->result, "name_fields");
    EACH (const NameField, field, inspection->claims.fields) {
        json_t *record = append_object(fields);
        put_text(record, "text", field->text);
        put_text(record, "meaning", field->meaning);
    }
    put(op->result, "disagreements", json_texts(package_disagreements(op->ctx, package, &inspection->claims)));
}

// From cuDNN 8 on it is tiny, and users take that for a broken download.
static void note_small_main_library(Operation *op, const Package *package) {
    if (package->build.cudnn.part[0] < 8 || package->fault.code) {
        return;
    }
    const char *name =
        part_file_name(op->ctx, package->build.platform.system, FRONT_PART, package->build.cudnn.part[0]);
    EACH (const PackageFile, file, package->files) {
        if (!file->link && str_starts(path_name(file->relative), name) && file->size < SURPRISINGLY_SMALL) {
            add_note(op, str_format(op->ctx, _("%s is only %s, which is normal: it just opens the other libraries"),
                                    name, str_size(op->ctx, file->size)));
        }
    }
}

static bool inspect(Operation *op) {
    Context *ctx = op->ctx;
    Inspection inspection;
    Version cuda;
    if (!cuda_option(op, &cuda) || !inspection_open(op, &inspection)) {
        return false;
    }
    const char *scratch = make_scratch_folder(ctx, os_temp_folder(ctx));
    if (!scratch || !inspection_unpack(op, &inspection, scratch, TO_DESCRIBE)) {
        return false;
    }

    const Package *package = list_last(inspection.packages);
    EACH (const Package, variant, inspection.packages) {
        if (version_agrees(version_cut(cuda, 1), variant->build.cuda)) {
            package = variant;
        }
        if (inspection.packages.count > 1) {
            put_package(ctx, append_object(put_array(op->result, "variants")), variant);
        }
    }

    if (inspection.source.format != FORMAT_FOLDER) {
        put_number(op->result, "size", inspection.source.size);
    }
    put(op->result, "nested", json_texts(inspection.source.nested));
    put_package(ctx, op->result, package);
    put_name(op, &inspection, package);
    put_suitability(op, package);
    note_small_main_library(op, package);

    // The file could be described, so a hash that install would refuse is a note here, not a failure.
    Error refusal = inspection_origin_fault(ctx, &inspection);
    if (refusal.code) {
        add_note(op, str_format(ctx, _("install will refuse this file: %s"), refusal.hint));
    }
    return inspection_check_package(op, &inspection, package);
}

cudnnctl_result *cudnnctl_inspect(const cudnnctl_request *request) {
    return operation_run(request, "inspect", inspect);
}
