// As torch/__init__.py does it.
#include "diagnosis/survey/frameworks/detectors.h"

static void add_windows_loads(Detection *found, const char *libraries) {
    Context *ctx = found->ctx;
    List folders = list_of(ctx, libraries);
    path_add_once(ctx, &folders, path_join(ctx, found->python->prefix, "Library/bin"));
    path_add_once(ctx, &folders, path_join(ctx, found->python->base_prefix, "Library/bin"));
    bool has_runtime = false;
    EACH (const char, folder, folders) {
        has_runtime |= machine_find(found->machine, folder, "cudart64*.dll").count > 0;
    }
    if (found->framework->cuda.count && !has_runtime) {
        const char *usual =
            str_format(ctx, "NVIDIA GPU Computing Toolkit/CUDA/v%s/bin", version_text(ctx, found->framework->cuda));
        list_add(ctx, &folders,
                 str_or(versioned_toolkit_bin(found), path_join(ctx, program_files(found->machine), usual)));
    }
    EACH (const char, folder, folders) {
        if (machine_is_folder(found->machine, folder)) {
            on_import(found, (Action){.kind = ACTION_ADD_FOLDER, .subject = folder});
        }
    }
    // Every DLL in the folder; after a failure, again with those folders in front of PATH.
    EACH (const char, dll, machine_find(found->machine, libraries, "*.dll")) {
        on_import(found, (Action){.subject = dll, .flags = SEARCH_DEFAULT_FOLDERS | SEARCH_DLL_FOLDER});
        for (size_t i = folders.count; i-- > 0;) {
            on_import(found, (Action){.kind = ACTION_PREPEND_PATH, .subject = list_at(folders, i), .fallback = true});
        }
        on_import(found, (Action){.subject = dll, .fallback = true});
    }
}

// When its RPATH fails, it preloads pip's copies and tries again.
static void add_linux_loads(Detection *found) {
    const char *global_deps = framework_file(found, "lib/libtorch_global_deps.so");
    if (!global_deps) {
        return;
    }
    import_by_ctypes(found, global_deps, OPEN_GLOBAL);
    EACH (const char, name,
          str_split(found->ctx,
                    "cublas cudnn nvrtc cudart cupti cufft curand nvJitLink cusparse cusolver nccl nvToolsExt", " ")) {
        const char *path =
            python_find(found->machine, found->python, str_format(found->ctx, "nvidia/*/lib/lib%s.so.#*", name));
        on_import(found, (Action){.subject = path, .need = NEED_OPTIONAL, .fallback = true, .preparation = true});
    }
    on_import(found, (Action){.subject = global_deps, .flags = OPEN_GLOBAL, .fallback = true});
}

bool detect_pytorch(Detection *found) {
    Framework *framework = found->framework;
    const char *version_file = detect_package(found, "torch") ? framework_file(found, "version.py") : NULL;
    if (!version_file) {
        return false;
    }
    const char *libraries = path_join(found->ctx, framework->folder, "lib");
    List kernels = machine_find(found->machine, libraries,
                                "torch_cuda*.dll|libtorch_cuda.so|libtorch_cuda_c*.so|libtorch_global_deps.so");
    framework->version = version_parse(python_constant(found, version_file, "__version__"));
    framework->quirks.needs_new_msvc_runtime = true;
    framework->quirks.needs_page_file = true;
    framework->quirks.upgrade_advice = "newer-torch";

    EACH (const char, path, kernels) {
        learn_from_imports(found, path);
    }
    learn_cuda(found, version_parse(python_constant(found, version_file, "cuda")));
    learn_cuda(found, version_from_build_tag(python_constant(found, version_file, "__version__")));
    framework->build = framework->cuda.count ? BUILD_GPU : BUILD_CPU;
    if (framework->build == BUILD_GPU) {
        const Copy *bundled = NULL;
        for (int major = 7; major <= 12; major++) {
            const Copy *copy = version_conflicts(version_cut(framework->cudnn, 1), (Version){1, {major}})
                                   ? NULL
                                   : copy_bundled_by_torch(found->machine, found->python, major);
            bundled = copy ? copy : bundled;
        }
        framework->own_cudnn = bundled ? bundled->folder : NULL;
        // The bundled file may have been replaced, so it only tells the major.
        learn_cudnn(found, bundled ? version_cut(bundled->version, 1) : (Version){0});
        learn_from_requirements(found, "torch");
        learn_from_table(found);
    }
    if (found->system == SYSTEM_WINDOWS) {
        add_windows_loads(found, libraries);
    } else {
        add_linux_loads(found);
    }
    import_extension(found, framework_file(found, "_C.*.so|_C.*pyd"));
    // With no library that shows how cuDNN is linked, the tables' word has to do.
    if (framework->build == BUILD_GPU && !kernels.count) {
        use_components(found, FRONT_PART, (Action){0});
    }
    return true;
}
