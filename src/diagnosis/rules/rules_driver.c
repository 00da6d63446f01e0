// The driver, and the driver's libraries as the target would get them.
#include "core/catalog/drivers.h"
#include "diagnosis/rules/rules.h"
#include "diagnosis/survey/startup.h"

#define WSL_FOLDER "/usr/lib/wsl/lib"

static void judge_ceiling(Judge *judge, const Framework *framework) {
    Context *ctx = judge->ctx;
    const Driver *driver = &judge->survey->driver;
    Version cuda = consumer_cuda(judge, framework);
    if (version_compare(driver->cuda_ceiling, cuda_series(cuda)) >= 0) {
        return;
    }
    report(judge->findings, FINDING_DRIVER_TOO_OLD, "needer",
           framework ? framework_label(ctx, framework) : _("the program"), "cuda", version_text(ctx, cuda), "driver",
           str_or(driver->version, _("that is installed")), "ceiling", version_text(ctx, driver->cuda_ceiling),
           "minimum", str_or(cuda_minimum_driver(ctx, cuda, judge->system), _("the newest")), NULL);
}

// In a process of its own, so that a failure or an earlier load does not change the answer.
static const Load *load_alone(const Judge *judge, const char *name) {
    Action *action = NEW(judge->ctx, Action);
    *action = (Action){.subject = name, .by = BY_ANY_PROGRAM};
    return process_run(process_start(judge->machine, judge->run->process->launch), action);
}

static bool opens_unversioned_driver(const Judge *judge) {
    EACH (const CudnnSet, set, judge->run->sets) {
        if (set->major == 8 && set->front->path) {
            return true;
        }
    }
    return false;
}

static void judge_linux_libraries(Judge *judge) {
    Context *ctx = judge->ctx;
    Machine *machine = judge->machine;
    const Driver *driver = &judge->survey->driver;
    const char *versioned = load_alone(judge, "libcuda.so.1")->path;
    const char *unversioned = load_alone(judge, "libcuda.so")->path;
    const char *stub = str_after(machine_real_path(machine, versioned), "/stubs/") ? versioned : NULL;
    if (!stub && str_after(machine_real_path(machine, unversioned), "/stubs/") && str_after(unversioned, "/stubs/")) {
        stub = unversioned;
    }
    if (stub) {
        report(judge->findings, FINDING_STUB_LIBCUDA, "path", stub, "folder", path_parent(ctx, stub), NULL);
    }
    if (versioned && !unversioned && opens_unversioned_driver(judge) &&
        !machine_is_file(machine, cudnn_driver_link(machine, judge->run))) {
        report(judge->findings, FINDING_UNVERSIONED_DRIVER_MISSING, "path", versioned, NULL);
    }
    const char *wsl = path_join(ctx, WSL_FOLDER, "libcuda.so.1");
    if (!stub && machine_is_file(machine, wsl) &&
        !path_equal(machine_real_path(machine, versioned), machine_real_path(machine, wsl))) {
        report(judge->findings, FINDING_WSL_DRIVER_HIDDEN, "path", str_or(versioned, wsl), "found",
               str_or(versioned, _("none")), "prepend", prepend_command(judge, WSL_FOLDER), NULL);
    }
    if (versioned && !machine_link_target(machine, versioned) &&
        machine_find(machine, path_parent(ctx, versioned), "libcuda.so.#*.#*").count) {
        report(judge->findings, FINDING_DRIVER_LINKS_FLATTENED, "path", versioned, NULL);
    }
    const char *real = versioned ? path_name(machine_real_path(machine, versioned)) : NULL;
    const char *library = str_match(real, "libcuda.so.###.#*") ? str_after(real, ".so.") : driver->library_version;
    if (driver->reports_mismatch || version_conflicts(version_parse(library), version_parse(driver->kernel_version))) {
        Finding *finding =
            report(judge->findings, FINDING_DRIVER_LIBRARY_MISMATCH, "kernel",
                   str_or(driver->kernel_version, _("one version")), "library", str_or(library, "another"), NULL);
        path_add_once(ctx, &finding->paths, versioned);
    }
}

void judge_driver(Judge *judge) {
    const Driver *driver = &judge->survey->driver;
    if (judge->system == SYSTEM_LINUX && judge->machine->platform.system == SYSTEM_LINUX) {
        judge_linux_libraries(judge);
    }
    if (!findings_have(judge->findings, CODE_STUB_LIBCUDA) &&
        !findings_have(judge->findings, CODE_DRIVER_LIBRARY_MISMATCH)) {
        if (driver->query != QUERY_ENDED) {
            report(judge->findings, FINDING_DRIVER_QUERY_FAILED, "trouble",
                   driver->query == QUERY_HUNG ? "hung" : "crashed", NULL);
        } else if (driver->state == DRIVER_ABSENT) {
            report(judge->findings, FINDING_NO_DRIVER, NULL);
        } else if (driver->state == DRIVER_FILES_ONLY) {
            report(judge->findings, FINDING_DRIVER_NOT_ANSWERING, NULL);
        }
    }
    EACH (const Framework, framework, judge->survey->frameworks) {
        if (framework->build == BUILD_GPU) {
            judge_ceiling(judge, framework);
        }
    }
    if (!judge->survey->frameworks.count) {
        judge_ceiling(judge, NULL);
    }
}
