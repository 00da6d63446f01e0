// The CUDA plug-in opens libraries by bare name through its own RPATH; from 0.6.2, pip's copies are preloaded.
#include "diagnosis/survey/frameworks/detectors.h"

#define COMPONENTS "cudart cublas cublasLt cusparse cusolver cufft " FRONT_PART

bool detect_jax(Detection *found) {
    Framework *framework = found->framework;
    const char *plugin = found->python ? python_find(found->machine, found->python, "jax_cuda##_plugin") : NULL;
    if (!detect_package(found, "jaxlib") && !plugin) {
        return false;
    }
    const char *distributions = "jax_cuda12_plugin|jax_cuda13_plugin|jax_cuda11_plugin|jaxlib";
    // Before the plug-ins, the build was in the version: 0.4.13+cuda11.cudnn86
    const char *local = str_after(dist_info(found, "jaxlib"), "+cuda");
    framework->version = dist_version(found, distributions);
    if (!plugin && !local && !framework_file(found, "cuda")) {
        framework->build = found->system == SYSTEM_WINDOWS ? BUILD_NO_WINDOWS_GPU : BUILD_CPU;
        return true;
    }

    framework->quirks.uses_xla = true;
    framework->quirks.reads_cuda_root = true;
    int cuda = version_find(plugin ? path_name(plugin) : local).part[0];
    int cudnn = version_parse(str_after(local, "cudnn")).part[0];
    if (cuda) {
        learn_cuda(found, cuda >= 100 ? (Version){2, {cuda / 10, cuda % 10}} : (Version){1, {cuda}});
    }
    if (cudnn) {
        learn_cudnn(found, cudnn >= 100 ? (Version){2, {cudnn / 100, cudnn / 10 % 10}}
                                        : (Version){2, {cudnn / 10, cudnn % 10}});
    }
    learn_from_requirements(found, distributions);
    learn_from_table(found);
    EACH (const char, component,
          str_split(found->ctx, version_in_range(framework->version, ">=0.6.2") ? COMPONENTS : "", " ")) {
        import_by_ctypes(
            found,
            python_find(found->machine, found->python,
                        str_format(found->ctx, "nvidia/*/lib/lib%s.so.#|lib%s.so.##", component, component)),
            0);
    }
    const char *core = str_or(python_find(found->machine, found->python, "jax_plugins/xla_cuda*/xla_cuda_plugin.so"),
                              framework_file(found, "xla_extension.so"));
    learn_own_cudnn(found, core);
    import_extension(found, core);
    use_components(found, COMPONENTS, (Action){.caller = core ? path_name(core) : NULL});
    return true;
}
