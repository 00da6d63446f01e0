// Its wheels bring cuDNN's front library and no other part, and open cuBLAS at first use.
#include "diagnosis/survey/frameworks/detectors.h"

bool detect_ctranslate2(Detection *found) {
    Framework *framework = found->framework;
    if (!detect_package(found, "ctranslate2")) {
        return false;
    }
    framework->quirks.makes_hook_preload = true;
    bool windows = found->system == SYSTEM_WINDOWS;
    const char *core = str_or(framework_file(found, "ctranslate2.dll"),
                              python_find(found->machine, found->python, "ctranslate2.libs/libctranslate2*"));
    const char *module = framework_file(found, "_ext*.pyd|_ext*.so");
    framework->version = version_parse(python_constant(found, framework_file(found, "version.py"), "__version__"));
    if (!framework->version.count) {
        framework->version = dist_version(found, "ctranslate2");
    }
    learn_from_imports(found, core);
    learn_from_imports(found, module);
    bool imports_cudnn = framework->cudnn.count > 0;
    learn_from_names(found, machine_named_libraries(found->machine, core));
    bool opens_cublas = framework->cuda.count > 0 || !core;
    learn_from_table(found);
    if (core && !imports_cudnn) {
        framework->cudnn = (Version){0};
    }
    if (windows) {
        import_adds_folder(found, framework->folder);
    }
    EACH (const char, dll, machine_find(found->machine, framework->folder, "*.dll")) {
        import_by_ctypes(found, dll, 0);
    }
    import_extension(found, str_or(module, core));
    // This stays set, so the toolkit's folder outranks PATH for cuDNN's parts too.
    if (windows) {
        on_use(found, (Action){.kind = ACTION_SET_DLL_FOLDER,
                               .subject = path_join(found->ctx, machine_variable(found->machine, "CUDA_PATH"), "bin")});
    }
    Action like = {.caller = core ? path_name(core) : NULL};
    use_components(found, opens_cublas ? "cublas" : "", like);
    use_components(found, core || imports_cudnn ? "" : FRONT_PART, like);
    return true;
}
