// Paddle opens cuDNN and cuBLAS at first use; on Linux, before 3.0, by their unversioned names.
#include "diagnosis/survey/frameworks/detectors.h"

static void add_linux_use(Detection *found, const char *component, const char *flag, const char *caller) {
    Context *ctx = found->ctx;
    const Framework *framework = found->framework;
    bool is_cudnn = str_equal(component, FRONT_PART);
    const char *name = is_cudnn ? part_file_name(ctx, SYSTEM_LINUX, FRONT_PART, framework->cudnn.part[0])
                                : cuda_library_name(ctx, component, framework->cuda, SYSTEM_LINUX);
    if (!name || !version_in_range(framework->version, ">=3")) {
        name = str_format(ctx, "lib%s.so", component);
    }
    const char *own = is_cudnn
                          ? framework->own_cudnn
                          : python_find(found->machine, found->python, str_format(ctx, "nvidia/%s/lib", component));
    const char *folder = str_or(machine_variable(found->machine, flag), framework->own_cudnn ? own : NULL);
    on_use(found, (Action){.subject = path_join(ctx, folder, name), .caller = caller});
    on_use(found, (Action){.subject = name, .caller = caller, .fallback = folder != NULL});
    on_use(found,
           (Action){.subject = path_join(ctx, "/usr/local/cuda/lib64", name), .caller = caller, .fallback = true});
}

static void add_windows_imports(Detection *found, bool pip_libraries) {
    const char *libraries = path_join(found->ctx, found->framework->folder, "libs");
    List folders = pip_libraries ? python_find_all(found->machine, found->python, "nvidia/*/bin") : (List){0};
    EACH (const char, folder, folders) {
        import_adds_folder(found, folder);
    }
    EACH (const char, folder, folders) {
        EACH (const char, dll, machine_find(found->machine, folder, "*.dll")) {
            import_by_ctypes(found, dll, 0);
        }
    }
    on_import(found, (Action){.kind = ACTION_PREPEND_PATH, .subject = libraries});
    import_adds_folder(found, libraries);
}

bool detect_paddle(Detection *found) {
    Framework *framework = found->framework;
    const char *facts = detect_package(found, "paddle")
                            ? str_or(framework_file(found, "version/__init__.py"), framework_file(found, "version.py"))
                            : NULL;
    if (!facts) {
        return false;
    }
    const char *module = framework_file(found, "base|fluid/libpaddle.pyd|libpaddle.so|core_avx.pyd|core_avx.so");
    framework->version = version_parse(python_constant(found, facts, "full_version"));
    if (!framework->version.count) {
        framework->version = dist_version(found, "paddlepaddle_gpu|paddlepaddle");
    }
    learn_from_imports(found, module);
    learn_cuda(found, version_parse(python_constant(found, facts, "cuda_version")));
    learn_cudnn(found, version_parse(python_constant(found, facts, "cudnn_version")));
    framework->build = framework->cuda.count ? BUILD_GPU : BUILD_CPU;
    if (framework->build == BUILD_CPU) {
        return true;
    }
    const char *stated = python_constant(found, facts, "with_pip_cuda_libraries");
    bool pip_libraries = stated ? str_equal(stated, "ON") : version_in_range(framework->version, ">=3");
    framework->own_cudnn = pip_libraries ? python_find(found->machine, found->python, "nvidia/cudnn/bin|lib") : NULL;
    if (found->system == SYSTEM_WINDOWS) {
        add_windows_imports(found, pip_libraries);
    }
    import_extension(found, module);
    if (found->system == SYSTEM_WINDOWS) {
        use_components(found, "cublas " FRONT_PART, (Action){0});
        return true;
    }
    const char *caller = framework_file(found, "libs/libphi.so") ? "libphi.so" : NULL;
    add_linux_use(found, "cublas", "FLAGS_cublas_dir", caller);
    add_linux_use(found, FRONT_PART, "FLAGS_cudnn_dir", caller);
    return true;
}
