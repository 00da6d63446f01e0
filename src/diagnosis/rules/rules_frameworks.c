// What a framework's own build decides, whatever cuDNN there is.
#include "core/catalog/drivers.h"
#include "diagnosis/rules/rules.h"

#include <string.h>

#define MEMORY_SETTINGS "HKLM\\System\\CurrentControlSet\\Control\\Session Manager\\Memory Management"

static FindingId cpu_build_finding(const Framework *framework) {
    if (framework->build == BUILD_CPU_OVER_GPU) {
        return FINDING_CPU_WHEEL_OVER_GPU;
    }
    if (framework->build != BUILD_NO_WINDOWS_GPU) {
        return FINDING_CPU_ONLY_PACKAGE;
    }
    if (framework->quirks.never_had_windows_gpu) {
        return FINDING_JAX_NO_NATIVE_WINDOWS_GPU;
    }
    return FINDING_TF_NO_NATIVE_WINDOWS_GPU;
}

static void judge_cpu_build(Judge *judge, const Framework *framework) {
    bool gpu_elsewhere = false;
    EACH (const Framework, other, judge->survey->frameworks) {
        gpu_elsewhere |= other->build == BUILD_GPU;
    }

    Advice command = advice(judge->findings, str_format(judge->ctx, "gpu-build-of-%s", framework->name), NULL);
    Finding *finding = report(judge->findings, cpu_build_finding(framework), "path", framework->folder, "framework",
                              framework_label(judge->ctx, framework), "command", command.text, NULL);

    // Packages pull in CPU builds for side jobs, as faster-whisper does ONNX Runtime.
    if (gpu_elsewhere && framework->build != BUILD_CPU_OVER_GPU) {
        finding->severity = SEVERITY_NOTE;
    }
}

static void judge_gpu_generation(Judge *judge, const Framework *framework) {
    Context *ctx = judge->ctx;
    Version newest = cuda_newest_gpu(ctx, framework->cuda);
    if (!newest.count) {
        return;
    }

    EACH (const Gpu, gpu, judge->survey->driver.gpus) {
        if (gpu->capability.part[0] <= newest.part[0]) {
            continue;
        }
        const char *needed = str_or(version_text(ctx, cuda_first_for_gpu(ctx, gpu->capability)), "13.0");
        const char *command =
            advice(judge->findings, str_or(framework->quirks.upgrade_advice, "newer-build"), "needed", needed, "tag",
                   str_replace(ctx, needed, ".", ""), "name", str_or(framework->name, "NAME"), NULL)
                .text;
        Finding *finding =
            report(judge->findings, FINDING_GPU_TOO_NEW_FOR_BUILD, "path", framework->folder, "framework",
                   framework_label(ctx, framework), "cuda", version_text(ctx, framework->cuda), "gpu", gpu->name,
                   "capability", version_text(ctx, gpu->capability), "command", command, NULL);
        // The others carry PTX, which the driver compiles for a newer GPU, slowly.
        if (!framework->quirks.only_known_gpus) {
            finding->severity = SEVERITY_WARNING;
        }
    }
}

// The folders in which XLA looks for a toolkit, in its order.
static StringList xla_roots(const Judge *judge, const Framework *framework) {
    Context *ctx = judge->ctx;
    const Python *python = judge->survey->target->python;
    const char *flag = str_after(machine_variable(judge->machine, "XLA_FLAGS"), "--xla_gpu_cuda_data_dir=");
    StringList roots = {0};
    if (flag) {
        roots = machine_split_path(judge->machine, str_slice(ctx, flag, strcspn(flag, " ")));
    }
    if (framework->quirks.reads_cuda_root) {
        list_add_all(ctx, &roots, machine_search_path(judge->machine, "CUDA_ROOT"));
    }
    list_add_all(ctx, &roots, python_find_all(judge->machine, python, "nvidia/cuda_nvcc|cu##"));
    list_add_all(ctx, &roots, python_find_all(judge->machine, python, "jaxlib/cuda"));
    list_add(ctx, &roots, str_format(ctx, "/usr/local/cuda-%s", str_or(version_text(ctx, framework->cuda), "")));
    list_add(ctx, &roots, "/usr/local/cuda");
    return roots;
}

static void judge_xla(Judge *judge, const Framework *framework) {
    Context *ctx = judge->ctx;
    const char *libdevice = NULL;
    const char *ptxas = NULL;
    EACH (const char, root, xla_roots(judge, framework)) {
        libdevice = str_or(libdevice, list_at(machine_find(judge->machine, root, "nvvm/libdevice/libdevice*.bc"), 0));
        ptxas = str_or(ptxas, list_at(machine_find(judge->machine, root, "bin/ptxas"), 0));
    }

    // Until 2022 XLA took the one on PATH first.
    const char *on_path = program_on_path(judge->machine, "ptxas");
    if (on_path && (!ptxas || framework->cuda.part[0] < 12)) {
        ptxas = on_path;
    }

    const Toolkit *home = NULL;
    if (ptxas) {
        home = toolkit_at(judge->machine, path_parent(ctx, path_parent(ctx, ptxas)));
    }

    const char *label = framework_label(ctx, framework);
    const char *wheel = "nvidia-cuda-nvcc";
    if (framework->cuda.part[0] < 13) {
        wheel = str_format(ctx, "%s-cu%d", wheel, framework->cuda.part[0]);
    }

    if (!libdevice || !ptxas) {
        report(judge->findings, FINDING_XLA_COMPILER_PIECES, "path", framework->folder, "framework", label, "wheel",
               wheel, "pieces", libdevice ? "ptxas" : "nvvm/libdevice/libdevice.10.bc", NULL);
    } else if (home && version_compare(home->version, version_cut(framework->cuda, 1)) < 0) {
        report(judge->findings, FINDING_XLA_OLD_PTXAS, "path", ptxas, "framework", label, "wheel", wheel, "version",
               version_text(ctx, version_cut(home->version, 2)), NULL);
    }
}

static void judge_qt_runtime(Judge *judge) {
    Machine *machine = judge->machine;
    const Load *runtime = process_module(judge->run->process, "msvcp140.dll");
    if (!runtime || !runtime->binary) {
        return;
    }

    EACH (const char, path, python_find_all(machine, judge->survey->target->python, "PyQt#/Qt*/bin/msvcp140.dll")) {
        Version bundled = machine_binary(machine, path)->file_version;
        if (version_in_range(bundled, "<14.40") && version_compare(bundled, runtime->binary->file_version) < 0) {
            report(judge->findings, FINDING_MSVC_RUNTIME_IN_QT, "path", path, "version",
                   version_text(judge->ctx, bundled), NULL);
        }
    }
}

static void judge_page_file(Judge *judge) {
    if (str_match(list_at(machine_registry(judge->machine, MEMORY_SETTINGS, "PagingFiles"), 0), "*=")) {
        report(judge->findings, FINDING_COMMIT_LIMIT, NULL);
    }
}

static void note_own_copy(Judge *judge, const Framework *framework) {
    EACH (const CudnnSet, set, judge->run->sets) {
        if (set->user != framework || !set->front->path) {
            continue;
        }
        bool is_own = path_equal(path_parent(judge->ctx, set->front->path), framework->own_cudnn);
        if (is_own && !findings_have_error(judge->findings)) {
            report(judge->findings, FINDING_FRAMEWORK_HAS_OWN_CUDNN, "path", framework->own_cudnn, "framework",
                   framework_label(judge->ctx, framework), "version", version_text(judge->ctx, set->release), NULL);
        }
    }
}

void judge_frameworks(Judge *judge) {
    EACH (const Framework, framework, judge->survey->frameworks) {
        if (judge->system == SYSTEM_WINDOWS && framework->quirks.needs_new_msvc_runtime) {
            judge_qt_runtime(judge);
        }
        if (framework->build != BUILD_GPU) {
            judge_cpu_build(judge, framework);
            continue;
        }
        if (judge->system == SYSTEM_WINDOWS && framework->quirks.needs_page_file) {
            judge_page_file(judge);
        }
        judge_gpu_generation(judge, framework);
        if (framework->quirks.uses_xla) {
            judge_xla(judge, framework);
        }
    }

    EACH (const Framework, framework, judge->survey->frameworks) {
        note_own_copy(judge, framework);
    }
}
