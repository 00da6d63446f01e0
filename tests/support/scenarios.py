"""Each statically detectable public report as a scenario, with a healthy twin that differs only in the cause."""

from support import frameworks as fw
from support import pe_writer, pythons
from support import standins as st
from support.hosts import write

SCENARIOS = {}


def scenario(reports, system, code):
    def register(build):
        SCENARIOS.update(dict.fromkeys(reports.split(), (system, code, build)))
        return build

    return register


def with_cuda(host, cuda, cudnn=None, built_for=None):
    """A toolkit on the search path, with cuDNN in it."""
    libraries = st.toolkit(host, cuda)[1]
    host.search_path.append(libraries)
    return st.put(libraries, st.cudnn(host.system, cudnn, built_for or cuda) if cudnn else {})


@scenario("r01", "windows", "cudnn-major-mismatch")
def portable_onnxruntime_beside_an_old_torch(host, broken):
    env = pythons.portable(host, host.root / "python_embeded")
    fw.pytorch(env, *(("2.3.1", "12.1", "8.9.2") if broken else ("2.4.0", "12.1", "9.1.0")))
    fw.onnxruntime(env)
    write(env.site / "torch/lib/zlibwapi.dll", st.binary("windows", "zlibwapi.dll"))
    return env.folder


@scenario("r03", "windows", "cudnn-major-mismatch")
def ctranslate2_4_4_beside_a_new_torch(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, *(("2.4.1", "12.1", "9.1.0") if broken else ("2.2.2", "12.1", "8.9.4")))
    fw.ctranslate2(env, "4.4.0", front="8.8.0")
    return env.folder


@scenario("r06", "windows", "cuda-version-mismatch")
def csharp_onnxruntime_for_cuda_11(host, broken):
    with_cuda(host, "12.1" if broken else "11.8", "8.9.4")
    app = st.program(host, host.root / "bin/Debug/net6.0")
    provider = "onnxruntime_providers_cuda.dll"
    st.put(
        app.parent / "runtimes/win-x64/native",
        {provider: st.binary("windows", provider, fw.needs_of("windows", "11", 8))},
    )
    return app


@scenario("r07", "windows", "cuda-version-mismatch")
def onnxruntime_for_cuda_12_on_13(host, broken):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    with_cuda(host, "13.0" if broken else "12.8", "9.14.0")
    return env.folder


@scenario("r09", "linux", "cuda-version-mismatch")
def onnxruntime_that_links_cudart_13(host, broken):
    env = pythons.venv(host)
    fw.onnxruntime(env, "1.27.0", "13")
    fw.library(env, "onnxruntime/capi", "onnxruntime_pybind11_state", ["libcudart.so.13"], module=True)
    with_cuda(host, "12.8" if broken else "13.0", "9.14.0")
    return env.folder


@scenario("r10", "windows", "cuda-version-mismatch")
def tensorflow_2_1_on_cuda_10_2(host, broken):
    env = pythons.venv(host, version="3.7.12")
    fw.tensorflow(env, "2.1.0", "10.1", 7)
    with_cuda(host, "10.2" if broken else "10.1", "7.6.5")
    return env.folder


@scenario("r11", "linux", "cudnn-built-for-other-cuda")
def cudnn_for_cuda_12_on_11(host, broken):
    env = pythons.venv(host)
    fw.ctranslate2(env, "3.17.0", "11.2", "8.1.1")
    with_cuda(host, "11.4", "8.9.3", "12" if broken else "11")
    st.driver(host, "470.161.03,11040,8,6")
    return env.folder


@scenario("r12", "linux", "pip-libs-not-on-loader-path")
def pips_cudnn_is_not_searched(host, broken):
    env = pythons.venv(host)
    fw.onnxruntime(env, "1.22.0")
    with_cuda(host, "12.4")
    host.search_path += [fw.pip_cudnn(env)][broken:]
    return env.folder


@scenario("r15", "windows", "path-points-at-wrong-directory")
def the_installers_path_entry(host, broken):
    env = pythons.venv(host)
    fw.ctranslate2(env)
    with_cuda(host, "12.8")
    folder = st.put(host.drive / "Program Files/NVIDIA/CUDNN/v9.7/bin/12.8", st.cudnn("windows", "9.7.0"))
    host.search_path.append(folder.parent if broken else folder)
    return env.folder


@scenario("r21", "windows", "cuda13-layout")
def condas_cuda_13(host, broken):
    env = pythons.windows_python(host, host.root / "env")
    st.put(env.folder / ("Library/bin/x64" if broken else "Library/bin"), st.cuda_libraries("windows", "13"))
    return env.folder


@scenario("r22 r23", "linux", "cpu-only-package")
def the_cpu_onnxruntime(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env)
    fw.onnxruntime(env)
    if broken:
        fw.onnxruntime(env, cuda=None)
    return env.folder


@scenario("r25", "windows", "tf-no-native-windows-gpu")
def tensorflow_2_12(host, broken):
    env = pythons.venv(host)
    fw.tensorflow(env, "2.12.0" if broken else "2.10.1")
    with_cuda(host, "11.2", "8.1.1")
    return env.folder


@scenario("r26", "windows", "zlibwapi-missing")
def cudnn_8_without_zlib(host, broken):
    env = pythons.venv(host)
    fw.ctranslate2(env, "3.17.0", "11.2", "8.1.1")
    st.put(with_cuda(host, "11.8", "8.9.2"), {} if broken else {"zlibwapi.dll": st.binary("windows", "zlibwapi.dll")})
    return env.folder


@scenario("r28", "windows", "bad-library-file")
def a_32_bit_zlib(host, broken):
    write(
        with_cuda(host, "11.8", "8.9.3") / "zlibwapi.dll",
        pe_writer.pe_file("zlibwapi.dll", machine=pe_writer.X86 if broken else pe_writer.X64),
    )
    return st.program(host, host.root / "katago", ["cublas64_11.dll", "cudnn64_8.dll"])


@scenario("r30", "windows", "incomplete-cudnn")
def one_dll_copied(host, broken):
    env = pythons.venv(host)
    fw.ctranslate2(env, "4.2.0", front="8.8.0")
    st.put(
        with_cuda(host, "12.1"),
        {name: data for name, data in st.cudnn("windows", "8.9.7").items() if "ops_infer" in name or not broken},
    )
    return env.folder


@scenario("r32", "windows", "other-cudnn-shadows")
def a_forgotten_copy_on_path(host, broken):
    env = pythons.venv(host)
    fw.tensorflow(env)
    host.search_path += [st.put(host.root / "old", st.cudnn("windows", "8.0.5", "11.0"))][not broken :]
    with_cuda(host, "11.2", "8.1.1")
    return env.folder


@scenario("r34", "linux", "other-cudnn-shadows")
def ld_library_path_over_runpath(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "1.12.0", "11.3", "8.3.2", "runpath")
    host.search_path += [st.put(host.root / "cluster", st.cudnn("linux", "8.0.3", "11.0"))][not broken :]
    return env.folder


@scenario("r37", "linux", "mixed-cudnn-sublibraries")
def sub_libraries_from_the_toolkit(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "2.3.0", "12.1", "8.9.2")
    with_cuda(host, "12.1", "8.9.7" if broken else None)
    return env.folder


@scenario("r38", "linux", "mixed-cudnn-sublibraries")
def a_part_that_is_named_but_not_shipped(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "2.12.1", "13.0", "9.20.0", names_too=["engines_tensor_ir"])
    newer = st.put(host.toolkits / "lib", st.cudnn("linux", "9.23.0", "13") if broken else {})
    host.setup = [
        f"/sbin/ldconfig -X -i -C {host.root}/cache {newer}",
        f"mount --bind {host.root}/cache /etc/ld.so.cache",
    ]
    return env.folder


@scenario("r39", "linux", "nvjitlink-shadowed")
def an_older_nvjitlink_wins(host, broken):
    env = pythons.venv(host)
    fw.jax(env)
    fw.pip_cuda(env)
    fw.pip_cudnn(env)
    link, symbol = "libnvJitLink.so.12", "__nvJitLinkGetErrorLogSize_12_9"
    sparse = st.binary("linux", "libcusparse.so.12", [link], uses=[symbol], runpath="$ORIGIN/../../nvjitlink/lib")
    st.put(
        env.site / "nvidia",
        {"cusparse/lib/libcusparse.so.12": sparse, f"nvjitlink/lib/{link}": st.binary("linux", link, defines=[symbol])},
    )
    host.search_path += [st.put(host.root / "hpc_sdk", {link: st.binary("linux", link)})][not broken :]
    return env.folder


@scenario("r41", "windows", "two-frameworks-dll-clash")
def paddle_and_torch(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "2.6.0", "12.6", "9.5.1")
    fw.paddle(env)
    fw.pip_cuda(env)
    fw.pip_cudnn(env, "9.1.1" if broken else "9.5.1")
    return env.folder


@scenario("r44", "windows", "gpu-too-new-for-build")
def a_blackwell_card(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, *(("2.5.1", "12.1", "9.1.0") if broken else ("2.7.0", "12.8", "9.7.1")))
    st.driver(host, "572.61,12080,12,0")
    return env.folder


@scenario("r46", "linux", "gpu-too-old-for-cudnn")
def a_pascal_card(host, broken):
    with_cuda(host, "12.4", "9.12.0" if broken else "9.10.2")
    st.driver(host, "550.54.14,12040,6,1")
    return st.program(host, host.root / "app", strings=["libcudnn.so.9"])


@scenario("r47", "windows", "msvc-runtime")
def libomp140(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "2.4.0", "12.1")
    fw.library(env, "torch/lib", "fbgemm", ["libomp140.x86_64.dll"])
    if not broken:
        write(host.borrow(host.system32 / "libomp140.x86_64.dll"), st.binary("windows", "libomp140.x86_64.dll"))
    return env.folder


def tensorflow_with_xla_files(host, *names):
    env = pythons.venv(host)
    fw.tensorflow(env, "2.11.0")
    with_cuda(host, "11.2", "8.1.1")
    host.set(XLA_FLAGS=f"--xla_gpu_cuda_data_dir={st.put(host.root / 'xla', dict.fromkeys(names, b'x'))}")
    return env.folder


@scenario("r54", "linux", "xla-compiler-pieces")
def no_libdevice(host, broken):
    return tensorflow_with_xla_files(
        host, "bin/ptxas", "libdevice.10.bc" if broken else "nvvm/libdevice/libdevice.10.bc"
    )


@scenario("r55", "linux", "xla-compiler-pieces")
def an_old_ptxas(host, broken):
    old = st.put(host.root / "cuda-8.0", {"bin/ptxas": b"x", "version.txt": b"CUDA Version 8.0.61"})
    host.env["PATH"] += f":{old}/bin" if broken else ""
    return tensorflow_with_xla_files(host, "bin/ptxas", "nvvm/libdevice/libdevice.10.bc")


@scenario("r56", "linux", "unversioned-so-missing")
def only_libcuda_so_1(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, "1.12.0", "11.3", "8.3.2")
    (st.driver(host) / ("libcuda.so" if broken else "nothing")).unlink(missing_ok=True)
    return env.folder


@scenario("r58", "linux", "symlinks-flattened")
def the_drivers_links_are_files(host, broken):
    folder = st.driver(host)
    content = (folder / "libcuda.so.1").read_bytes()
    st.put(folder, {"libcuda.so.1.1": content, "libcuda.so.1": content if broken else "libcuda.so.1.1"})


@scenario("r59", "linux", "symlinks-flattened")
def cudnns_links_are_files(host, broken):
    host.search_path.append(st.put(host.root / "easybuild", st.release("linux", "8.0.3", "10.1")) / "lib")
    st.put(host.search_path[0], st.cudnn("linux", "8.0.3", "10.1") if broken else {})


@scenario("r60", "linux", "driver-library-mismatch")
def upgraded_under_the_kernel_module(host, broken):
    st.driver(host, "mismatch" if broken else "460.73.01,11020,7,0")


@scenario("r61", "linux", "driver-too-old")
def a_470_driver(host, broken):
    env = pythons.venv(host)
    fw.pytorch(env, *(("2.1.0", "12.1", "8.9.2") if broken else ("2.1.0", "11.8", "8.7.0")))
    st.driver(host, "470.86,11040,8,6")
    return env.folder


@scenario("r62", "linux", "stub-libcuda")
def the_stubs_folder(host, broken):
    stubs = st.put(st.toolkit(host, "12.1")[1] / "stubs", {"libcuda.so": st.binary("linux", "libcuda.so.1")})
    host.search_path += [stubs][not broken :]
    st.driver(host)


@scenario("r63", "windows", "build-cannot-find-cudnn")
def the_installers_layout(host, broken):
    root = with_cuda(host, "12.4").parent
    if broken:
        root = host.drive / "Program Files/NVIDIA/CUDNN/v9.2"
        host.search_path.append(root / "bin/12.5")
    st.put(
        root,
        st.release("windows", "9.2.0", folders=("bin/12.5/", "include/12.5/", "lib/12.5/x64/") if broken else None),
    )


@scenario("r65", "linux", "build-cannot-find-cudnn")
def header_and_library_apart(host, broken):
    root = with_cuda(host, "10.2").parent
    st.put(root, st.release("linux", "7.6.5", "10.2", folders=("lib64/", "../include/" if broken else "include/", "")))
    host.set(CPATH=root.parent / "include")
