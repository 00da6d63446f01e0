"""Stand-in frameworks, with the files and imports of the real wheels."""

from support.hosts import write
from support.standins import binary, cuda_libraries, cuda_names, cudnn, cudnn_name, put

PIP_FOLDERS = {"cudart": "cuda_runtime", "cublasLt": "cublas"}


def record(env, name, version, metadata=""):
    return write(
        env.site / f"{name}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n{metadata}"
    ).parent


def library(env, folder, stem, needs=(), module=False, **more):
    system = env.host.system
    name = (
        (f"{stem}.pyd" if module else f"{stem}.dll")
        if system == "windows"
        else (f"{stem}.so" if module else f"lib{stem}.so")
    )
    put(env.site / folder, {name: binary(system, name, needs, **more)})
    return name


def needs_of(system, cuda, major, parts=("cublasLt", "cublas", "cufft", "cudart")):
    return [*(cuda_names(system, cuda)[part] for part in parts), cudnn_name(system, major)]


def pip_cudnn(env, version="9.5.0", cuda="12", **more):
    return put(
        env.site / "nvidia/cudnn" / ("bin" if env.host.windows else "lib"),
        cudnn(env.host.system, version, cuda, **more),
    )


def pip_cuda(env, cuda="12"):
    system = env.host.system
    for part, name in cuda_names(system, cuda).items():
        put(
            env.site / "nvidia" / PIP_FOLDERS.get(part, part) / ("bin" if env.host.windows else "lib"),
            {name: binary(system, name)},
        )


def pip_run_path(up):
    return ":".join(
        f"$ORIGIN/{up}nvidia/{part}/lib"
        for part in ("cudnn", "cublas", "cuda_runtime", "cufft", "curand", "cusolver", "cusparse")
    )


def onnxruntime(env, version="1.20.0", cuda="12", major=9):
    record(env, "onnxruntime_gpu" if cuda else "onnxruntime", version)
    library(env, "onnxruntime/capi", "onnxruntime_pybind11_state", module=True)
    if cuda:
        library(env, "onnxruntime/capi", "onnxruntime_providers_cuda", needs_of(env.host.system, cuda, major))


def pytorch(env, version="2.5.1", cuda="12.4", bundled="9.1.0", path_kind="rpath", **more):
    """Returns the folder of its cuDNN."""
    system = env.host.system
    write(env.site / "torch/version.py", f"__version__ = '{version}'\ncuda: Optional[str] = {cuda!r}\n")
    if not cuda:
        library(env, "torch/lib", "torch_cpu")
        return None
    needs = needs_of(system, cuda, int(bundled.split(".")[0]))
    record(env, "torch", version, f"Requires-Dist: nvidia-cudnn-cu{cuda[:2]} (=={bundled})\n")
    if system == "windows":
        library(env, "torch/lib", "torch_cuda", needs)
        return put(env.site / "torch/lib", cudnn(system, bundled, cuda) | cuda_libraries(system, cuda))
    kernels = library(env, "torch/lib", "torch_cuda", needs, **{path_kind: pip_run_path("../../")})
    library(env, "torch", "_C.cpython-311", [kernels], module=True, rpath="$ORIGIN/lib")
    pip_cuda(env, cuda)
    return pip_cudnn(env, bundled, cuda, **more)


def tensorflow(env, version="2.10.0", cuda="11.2", major=8):
    record(env, "tensorflow", version)
    cuda, major = (f"64_{cuda.replace('.', '')}", f"64_{major}") if env.host.windows else (cuda, str(major))
    facts = {"cuda_version": cuda, "cudnn_version": major, "is_cuda_build": True}
    write(env.site / "tensorflow/python/platform/build_info.py", f"build_info = {facts!r}\n")
    library(env, "tensorflow/python", "_pywrap_tensorflow_internal", module=True)


def ctranslate2(env, version="4.5.0", cuda="12", front="9.1.0"):
    system = env.host.system
    major = int(front.split(".")[0])
    name = cudnn_name(system, major)
    cublas = [cuda_names(system, cuda)["cublas"]]
    write(env.site / "ctranslate2/version.py", f'__version__ = "{version}"\n')
    if system == "windows":
        put(env.site / "ctranslate2", {name: cudnn(system, front, cuda)[name]})
        library(
            env,
            "ctranslate2",
            "_ext",
            [library(env, "ctranslate2", "ctranslate2", [name], strings=cublas)],
            module=True,
        )
        return
    renamed = f"libcudnn-74a4c495.so.{front}"
    put(env.site / "ctranslate2.libs", {renamed: cudnn(system, front, cuda, front=renamed)[renamed]})
    core = library(env, "ctranslate2.libs", "ctranslate2-bc15bf3f", [renamed], strings=cublas)
    library(env, "ctranslate2", "_ext", [core], module=True, rpath="$ORIGIN/../ctranslate2.libs")


def jax(env, version="0.6.2", cuda="12", floor="9.5"):
    record(
        env,
        f"jax_cuda{cuda}_plugin",
        version,
        f'Requires-Dist: nvidia-cudnn-cu{cuda}<10.0,>={floor}; extra == "with-cuda"\n',
    )
    write(env.site / f"jax_cuda{cuda}_plugin/version.py")
    write(env.site / "jaxlib/version.py")
    library(env, f"jax_plugins/xla_cuda{cuda}", "xla_cuda_plugin", module=True, rpath=pip_run_path("../../"))


def paddle(env, version="3.0.0", cuda="12.6", built_with="9.5.1"):
    facts = f"full_version = '{version}'\ncuda_version = '{cuda}'\ncudnn_version = '{built_with}'\n"
    write(env.site / "paddle/version/__init__.py", facts)
    library(env, "paddle/base", "libpaddle", module=True)


def onnxruntime_release(host, folder):
    """1.10 for C++, unpacked. Returns its core library."""
    core, provider = "onnxruntime.dll", "onnxruntime_providers_cuda.dll"
    if not host.windows:
        core, provider = "libonnxruntime.so.1.10.0", "libonnxruntime_providers_cuda.so"
    write(folder / "include/onnxruntime_c_api.h")
    put(folder / "lib", {provider: binary(host.system, provider, needs_of(host.system, "11", 8))})
    return put(folder / "lib", {core: binary(host.system, core, version="1.10.0.0")}) / core
