"""What explain makes of each part of a message: statuses, GPUs, symbols, providers and the system."""

import collections
import graphlib
import re
import textwrap

import pytest
import translations
from support.hosts import write

TOO_OLD, TOO_NEW = "gpu-too-old-for-build", "gpu-too-new-for-build"
EITHER_AGE = "no-kernel-image"
EXTENSION = "extension-built-for-other-torch"
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"

FIRST_CAUSES = [
    ("sh: 1: nvcc: not found\nmake: *** [torch_ops/kernel.cu.o] Error 127", "toolkit-not-on-path"),
    ("CUDA 12.8, Driver 0.0: the CUDA driver version is too old", "no-driver"),
    ("PyTorch and torchvision were compiled with different CUDA major versions.", EXTENSION),
    (
        "The detected CUDA version (12.4) mismatches the version that was used to compile PyTorch",
        "cuda-version-mismatch",
    ),
    ("ImportError: libtorch_cuda.so: undefined symbol: ncclCommWindowRegister", "symbol-missing"),
    ("flash_attn_2_cuda.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs", EXTENSION),
    ("libmine.so: undefined symbol: _ZN2at6native17cudnn_convolutionERKNS_6TensorE", EXTENSION),
    ("The procedure entry point ?f@Error@c10@@QEAA could not be located in image.pyd", EXTENSION),
    ("libx.so: undefined symbol: cuTensorMapEncodeTiled", "driver-too-old"),
    ("libx.so: undefined symbol: cudaGraphDebugDotPrint, version libcudart.so.11.0", "cuda-version-mismatch"),
    ("ImportError: libtorch_cuda_cu.so: cannot open shared object file", EXTENSION),
    ("DLL load failed while importing fused_cuda: The specified procedure could not be found.", EXTENSION),
    ("RuntimeError: operator torchvision::roi_align does not exist", EXTENSION),
    ("Could not run 'mine::warp' with arguments from the 'CUDA' backend", "cpu-only-package"),
    ("Unable to load CUPTI. Is it installed?", "library-not-on-path"),
    ("Could not load dynamic library 'cupti64_112.dll'", "library-not-on-path"),
    ("libnccl.so.2: cannot open shared object file", "pip-libs-not-on-loader-path"),
    ("Unable to load library: nvinfer_builder_resource_10.dll", "tensorrt-incomplete"),
    ("The engine plan file is not compatible with this version of TensorRT", "tensorrt-engine-mismatch"),
    ("libonnxruntime_providers_shared.so: cannot open shared object file", "library-not-on-path"),
    ("Could not find module 'C:\\a\\ggml-cuda.dll' (or one of its dependencies)", "cuda-not-found"),
    ("libcudart.so.12 not found in {WindowsPath('C:/a')}", "package-has-no-build-for-this-system"),
    ("providers: ['DmlExecutionProvider', 'CPUExecutionProvider']", "cpu-only-package"),
    ("torch 2.7.0+cpu: CUDA is not available", "cpu-only-package"),
    ("The bfloat16 compute type is not supported by this backend", "compute-type-unsupported"),
    ("bf16 is only supported on GPUs with compute capability >= 8.0", "compute-type-unsupported"),
    ("error: this kernel requires sm_80", TOO_OLD),
    ("CUDA error: invalid device ordinal", "gpu-hidden-by-variable"),
    ("CUDA_VISIBLE_DEVICES=-1\nno CUDA-capable device is detected", "gpu-hidden-by-variable"),
    ("Device: AMD Radeon RX 6600\nFound no NVIDIA driver on your system", "not-an-nvidia-gpu"),
    ("RuntimeError: HIP error: invalid device function", "not-an-nvidia-gpu"),
    ('could not select device driver "" with capabilities: [[gpu]]', "container-toolkit-missing"),
    ("CMake Error: No CUDA toolset found.", "msbuild-cuda-integration-missing"),
    ("cuda/include/crt/host_config.h: #error -- unsupported GNU version!", "host-compiler-unsupported"),
    ("Cannot re-initialize CUDA in forked subprocess", "program-error"),
    ("/usr/lib/wsl/lib is empty; libcuda.so.1: cannot open shared object file", "wsl-driver-hidden"),
    ("loading the model\nusing device: cpu", "cpu-only-package"),
    ("offloaded 0/12 layers to GPU", "cpu-only-package"),
    ("torch.cuda.is_available() must be true but is false", "cpu-only-package"),
    ("assert cuda_device_count > 0", "no-driver"),
    ("There is no NVIDIA graphics card", "no-driver"),
    ("the GPU was removed: DXGI_ERROR_DEVICE_HUNG", "broken-driver"),
    ("GPU architecture 6.1 (it is Pascal) is incompatible with this build", TOO_OLD),
    ("torch/utils/cpp_extension.py: no compiler version for cl: none", "host-compiler-unsupported"),
    ("onnxruntime: failed to load the native library", "cuda-version-mismatch"),
    ("onnxruntime: std::bad_alloc", "gpu-out-of-memory"),
    ("all inputs must be on the same device, not cpu and cuda:1", "program-error"),
    ("the CUDA libraries are not installed", "cuda-not-found"),
    ("driver version is insuficient for CUDA runtime version", "driver-too-old"),
    ("libamdhip64.so.6: cannot open shared object file", "not-an-nvidia-gpu"),
    ("Unable to load cudart64_12.dll: cudart init failure: 100\nUnable to load amdhip64_6.dll", "no-driver"),
    ("kernel has no device code compatible with CUDA arch 610", TOO_OLD),
    ("RTX 5080\n[TRT] [a.h::f::1] Error Code 2: Internal Error", TOO_NEW),
    ("RTX 5080\nCUDA error: mapping of buffer object failed", TOO_NEW),
    ("cuModuleGetFunction failed", EITHER_AGE),
    ("Error [CUDA]: device kernel image is invalid", TOO_NEW),
    ("ops.cu(12): out of memory", "gpu-out-of-memory"),
    ("DefaultCPUAllocator: not enough memory", "host-out-of-memory"),
    ("no CUDA installation was found", "cuda-not-found"),
    ('File "a.py": no GPU found', "cpu-only-package"),
    ("module 'onnxruntime' has no attribute 'SessionOptions'", "packages-share-files"),
    ("No module named 'mine._C'", EXTENSION),
    ("version `GLIBCXX_3.4.32' not found (required by libtorch_cuda.so)", "symbol-missing"),
    ("fatal error: cusparse.h: No such file or directory", "toolkit-not-on-path"),
    ("Error building extension 'mine': nvcc returned 1", "host-compiler-unsupported"),
    ("cannot import name 'warp_cuda'", EXTENSION),
    ("NameError: name 'mine_kernels' is not defined", EXTENSION),
    ("xformers 9 requires torch==2.5, but you have torch 2.6", EXTENSION),
    ("bad flag: invalid value 'cuda'", "cpu-only-package"),
    ("rebuild with CUDA to use this", "cpu-only-package"),
    ("This tool needs a GPU", "no-driver"),
    ("this step requires CUDA 12.4", "cuda-version-mismatch"),
    ("cuDNN 9.3 or later, please", "cudnn-minor-too-old"),
    ("NVIDIA: install driver 550 or newer", "driver-too-old"),
    ("could not load cuMemAllocAsync", "driver-too-old"),
    ("cudaGetDevice: initialization error", "driver-too-old"),
    ("in a DataLoader, cudaGetDevice: initialization error", "program-error"),
    ("CUDA is installed, but the test did not pass", "driver-too-old"),
    ("GPU index 3 is invalid", "gpu-hidden-by-variable"),
    ("[TRT] Error Code 3: the shape is wrong", "program-error"),
    ("expected a tensor with device=cuda, and it has device=cpu", "program-error"),
    ("failed to compile the CUDA kernel", "cuda-version-mismatch"),
    ("No matching distribution found for nvidia-cublas-cu12", "package-has-no-build-for-this-system"),
    ("error: kan cublas64_12.dll niet vinden", "cuda-version-mismatch"),
    ("Faulting module name: cudnn_graph64_9.dll", "incomplete-cudnn"),
    ("the kernel is meant for sm86, but was compiled for sm50", TOO_NEW),
    ("ZLUDA\nfailed to initialize CUDA", "not-an-nvidia-gpu"),
    ("Failed building wheel for gsplat", "host-compiler-unsupported"),
    ("gcc failed on cuda_utils.c", "host-compiler-unsupported"),
    ("[TRT] INVALID_NODE in layer 3", "program-error"),
    ("this TensorRT version is not supported", "tensorrt-incomplete"),
    ("segfault at 0 in libcuda.so.570", "broken-driver"),
    ("CUDA was asked for, but there are no devices", "no-driver"),
    ("your GPU is too new", TOO_NEW),
    ("invalid configuration argument in a.cu", "program-error"),
    ("cuDeviceGetName gave CUDA_ERROR_INVALID_VALUE", "driver-too-old"),
    ("CUDA error: unrecognized error code", "cuda-version-mismatch"),
    (f"No such file or directory: '/{'deep/' * 12}nvcc'", "toolkit-not-on-path"),
    ("CUDA was initialized before forking", "program-error"),
    ("a conflicting cuDNN is on the path", "other-cudnn-shadows"),
    ("the mode 'gpu' is not supported here", "cpu-only-package"),
    ("amdgpu: GPU hang", "not-an-nvidia-gpu"),
    ("the GPU count is 0", "no-driver"),
    ("there is no CUDA-compatible adapter", "no-driver"),
    ("status NO_GPU_FOUND", "no-driver"),
    ("TensorRT error: run shape inference first", "program-error"),
    ("the CUDA plugin was not found", "cuda-not-found"),
    ("cannot find a runner named 'cuda'", "cpu-only-package"),
    ("failed to query the compute capability", "driver-too-old"),
    ("loaded CPU backend from a.so", "cpu-only-package"),
    ('File "/Applications/a.py": no GPU found', "not-an-nvidia-gpu"),
    (f"RTX 2060\n{NO_KERNEL}", TOO_OLD),
    ("Used ptxas at /a/ptxas\nCUDA_ERROR_NOT_FOUND: named symbol not found", "xla-compiler-pieces"),
    ("Relying on driver to perform ptx compilation", "xla-compiler-pieces"),
    ("curand error 203", "driver-too-old"),
    ("No CUDA GPUs are available", "gpu-hidden-by-variable"),
    ("os.environ['CUDA_VISIBLE_DEVICES']=''\nCUDA error: initialization error", "gpu-hidden-by-variable"),
    ("ZLUDA: cublas64_11.dll is missing", "not-an-nvidia-gpu"),
    ("torch: CUDA is not installed", "cpu-only-package"),
    ("torch: CUDA could not be initialized", "cpu-only-package"),
    ("No CUDA runtime is found", "cpu-only-package"),
    ("please use the GPU version", "cpu-only-package"),
    ("this model is slow on the CPU", "cpu-only-package"),
    ("torch: CUDNN_STATUS_NOT_INITIALIZED", "cuda-version-mismatch"),
    ("GTX 1080: torch: CUDNN_STATUS_EXECUTION_FAILED", "gpu-too-old-for-cudnn"),
    ("torch: the Visual C++ Redistributable is not installed", "msvc-runtime"),
    ("sampling stopped: Allocation on device", "gpu-out-of-memory"),
    ("torch worker 0 (exitcode: -9)", "host-out-of-memory"),
    ("device: cuda\nloading\nKilled", "host-out-of-memory"),
    ("torch: MemoryError: unable to allocate 2 GiB for an array", "host-out-of-memory"),
    ("DLL load failed: 分頁檔太小", "commit-limit"),
    ("cublas64_12.dll: Belirtilen modül bulunamadı", "cuda-version-mismatch"),
    ("assert torch.cuda.is_available()\nAssertionError", "cpu-only-package"),
    ("flash attention is not available on CPU", "cpu-only-package"),
    ("torch 2.7.0+cpu", "cpu-only-package"),
    ("tf.config.set_memory_growth(gpus[0])\nIndexError: list index out of range", "tf-no-native-windows-gpu"),
    ('cannot load the library "libcuda"', "no-driver"),
    ("undefined symbol: cuDriverGetVersion", "no-driver"),
    ("['nvidia-smi'] returned non-zero exit status 9", "no-driver"),
    ("cuInit failed: named symbol not found", "container-toolkit-missing"),
    ("sh: nvidia-ctk: not found", "container-toolkit-missing"),
    ("Driver Version: 470.10\ntorch 2.5.1+cu124", "driver-too-old"),
    ("Driver Version: 552.10\ntorch 2.9.0+cu130", "driver-too-old"),
    ("capability 8.6, Runtime API Version: 10.2", TOO_NEW),
    ("RTX 5070, torch 2.5.1+cu124", TOO_NEW),
    ("GTX 1060, torch 2.9.0+cu130", TOO_OLD),
    ("sm_121 is not yet supported here", TOO_NEW),
    ("PTXASError: failed on an RTX 5090", TOO_NEW),
    ("cannot import name 'key' from 'triton.compiler'", EXTENSION),
    ("a.cu: THC/THC.h: No such file or directory", EXTENSION),
    ('a.cu: identifier "CUBLAS_COMPUTE_32F" is undefined', "cuda-version-mismatch"),
    ("undefined reference to `cublasLtMatmul'", "cuda-version-mismatch"),
    ("No such file or directory: 'a:b:/opt/cuda/bin/nvcc'", "toolkit-not-on-path"),
    ("CUDA: this C++ compiler is not supported", "host-compiler-unsupported"),
    ("trt: failed to load a.plan", "tensorrt-engine-mismatch"),
    ("import tensorrt\nlibmpi.so.40: cannot open shared object file", "library-not-found"),
    ("nvidia_cudnn_cu12-9.whl is invalid", "damaged-download"),
    ("D:\\a\\libbitsandbytes_cpu.so is loaded", "package-has-no-build-for-this-system"),
    ("CUDNN_STATUS_INTERNAL_ERROR in cudnnSetStream", "not-an-nvidia-gpu"),
    ("CUBLAS_STATUS_NOT_SUPPORTED in cublasSgemm(handle)", "not-an-nvidia-gpu"),
]

# Ways to name a thing, what may be said of it, and the first cause for any of those with any of these.
PAIRS = [
    (["graphics card", "CUDA device", "显卡"], ["no usable {}", "the {} was not detected", "找不到{}"], "no-driver"),
    (
        ["display driver", "GPU driver", "显卡驱动"],
        ["{} too old", "your {} is out of date", "outdated {}", "{}版本太旧"],
        "driver-too-old",
    ),
    (["cuBLAS", "CUDA runtime"], ["unable to locate the {}", "{} could not be loaded", "缺少{}"], "cuda-not-found"),
    (["cuDNN"], ["please install {}", "{} isn't available", "未安装{}"], "cudnn-not-found"),
    (
        ["VRAM", "GPU memory", "显存"],
        ["{} too low", "not enough free {}", "{} is exhausted", "{}不够"],
        "gpu-out-of-memory",
    ),
    (["GPU support", "CUDA backend"], ["built without {}", "{} is not enabled", "{}不可用"], "cpu-only-package"),
    (["CUDA extension", "custom ops"], ["failed to import the {}", "{} not compiled"], EXTENSION),
    (["graphics card", "GPU", "显卡"], ["{} too old", "unsupported {}", "this {} is not supported"], TOO_OLD),
]

# A status's library, its number, a way to print that, and its first cause.
STATUSES = [
    ("cuda", 2, "Check failed: e == cudaSuccess ({} vs. 0)", "gpu-out-of-memory"),
    ("cuda", 34, "CUDA error {}", "stub-libcuda"),
    ("cuda", 35, "CUDA initialization failure with error: {}.", "driver-too-old"),
    ("cuda", 46, "cudaError_t = {}", "gpu-unavailable"),
    ("cuda", 100, "cuInit() returned {}", "no-driver"),
    ("cuda", 101, "CUDA failure {}:", "gpu-hidden-by-variable"),
    ("cuda", 222, "CUresult {}", "driver-too-old"),
    ("cuda", 700, "CUDA error ({}) at a.cpp:7", "program-error"),
    ("cuda", 802, "CUDA error {}\n2025-01-01 next line", "fabric-manager-not-running"),
    ("cuda", 803, "cuda runtime error ({})", "driver-library-mismatch"),
    ("cuda", 999, "CUDA error code={}", "broken-driver"),
    ("cuda", 100, "cuvidCreateDecoder() returned error {}", "no-driver"),
    ("cuda", 702, "CUDA error {}", "broken-driver"),
    ("cuda", 714, "CUDA error {}", "broken-driver"),
    ("cuda", 718, "CUDA error {}", "program-error"),
    ("cuda", 805, "CUDA error {}", "gpu-unavailable"),
    ("nvml", 12, "nvmlInit returned {}", "no-driver"),
    ("cublas", 3, "cuBLAS error {}", "gpu-out-of-memory"),
    ("cublas", 15, "CUBLAS failure {}", "compute-type-unsupported"),
    ("cufft", 2, "cuFFT error {}", "gpu-out-of-memory"),
    ("nvml", 9, "nvmlInit returned {}", "no-driver"),
    ("tensorrt", 5, "[TRT] [E] [a.cpp::f::1] Error Code {}: none", "gpu-out-of-memory"),
]

AGES = [
    (f"NVIDIA GeForce GTX 1070\n{NO_KERNEL}", TOO_OLD),
    (f"Tesla P40\n{NO_KERNEL}", TOO_OLD),
    (f"GeForce RTX 5060 Ti\n{NO_KERNEL}", TOO_NEW),
    (f"device 0: compute capability 5.2\n{NO_KERNEL}", TOO_OLD),
    (f"capability (12, 0)\n{NO_KERNEL}", TOO_NEW),
    (f"compute capability major 6 minor 1\n{NO_KERNEL}", TOO_OLD),
    (f"has sm_61. Built: sm_70 sm_75 sm_120\n{NO_KERNEL}", TOO_OLD),
    (f"has sm_120. Built: ['sm_50', 'sm_90a', 'sm_100']\n{NO_KERNEL}", TOO_NEW),
    # The list outranks the GPU's generation.
    (f"Tesla V100 has sm_70. Built: sm_35, sm_50, sm_60\n{NO_KERNEL}", TOO_NEW),
    (f"RTX 3090 has sm_86, and this requires sm_90\n{NO_KERNEL}", TOO_OLD),
    ("nvcc fatal: Unsupported gpu architecture 'compute_120'", TOO_NEW),
    ("nvcc fatal: Unsupported gpu architecture 'compute_35'", TOO_OLD),
    ("compute cap 75 is not compatible with compile time compute cap 80", TOO_OLD),
    ("compute cap 120 is not compatible with compile time compute cap 80", TOO_NEW),
    (f"GTX 1660 has sm_75, and there is only an sm89 kernel\n{NO_KERNEL}", TOO_OLD),
    ("error: this mode requires SM90+; use an SM90+ GPU", TOO_OLD),
    ("error: this mode requires SM100+ (Blackwell)", TOO_OLD),
    ("the card has compute capability < 5.0", TOO_OLD),
    # As PyTorch says it in 2.8, and since 2.10.
    ("it is of cuda capability 6.1. Minimum and Maximum cuda capability is (7.0) - (12.0)", TOO_OLD),
    ("it is of compute capability (CC) 6.1\n- 7.5 which supports hardware CC >=7.5,<8.0", TOO_OLD),
    ("it is of compute capability (CC) 12.0\n- 9.0 which supports hardware CC >=9.0,<10.0", TOO_NEW),
    ("Target GPU SM 61 is not supported by this TensorRT release.", TOO_OLD),
]

UNRELATED = [
    "running publish, and debug putting barracuda in a vector chart",
    "Error 2: invalid argument\nunknown error\ninitialization error\nfile not found",
    "the requested functionality is not supported",
    "libssl.so.1.1: cannot open shared object file: No such file or directory",
    "libfoo.so: undefined symbol: PyUnicode_FromFormat",
    "Segmentation fault (core dumped)",
    "TypeError: float16 is not supported by this encoder",
    "Error response from daemon: pull access denied",
    'File "site-packages/torch/nn/linear.py"\nRuntimeError: mat1 and mat2 shapes cannot be multiplied',
    "ModuleNotFoundError: No module named 'torchvision'",
    "the ODBC driver is too old; please update the driver",
    "the server returned error 100",
    "device id 3 is invalid for this microphone",
    "gpumonitor - ERROR - the page is gone",
    "failed to load the PyTorch model",
    "unknown error in the parser",
    "TypeError: f() missing 1 argument: 'gpu'",
    "MemoryError: unable to allocate 2 GiB for an array",
    "a.exe could not start (0xc0000142)",
    "ffmpeg: %1 is not a valid Win32 application",
    "torch_app: DLL load failed while importing QtCore: The specified module could not be found.",
    "Collecting nvidia-cublas-cu12\nFailed building wheel for tokenizers",
]
# Only the kind of thing that failed can be told, so these get its common causes.
GUESSES = [
    ("CUDA error: mapping of buffer object failed", "program-error"),
    ("CUDA error\n100%|#####| 5/5", "program-error"),
    ("CUDA error in cuDeviceGet", "driver-too-old"),
    ("CUDA error in cudaMalloc(&p, n)", "gpu-out-of-memory"),
    ("warp.cu:12: condition violated", "program-error"),
    ("TypeError: a cupy array was not expected here", "program-error"),
    ("the GPU would not come up", "cpu-only-package"),
    ("Warning: this run is without CUDA\nError: stopping", "cpu-only-package"),
    ("mine_cuda_setup: something went wrong", "cuda-version-mismatch"),
    ("在显卡上运行时出错", "cuda-version-mismatch"),
    ("there is a problem with the display driver", "driver-too-old"),
    ("a problem arose in cuDNN", "cuda-version-mismatch"),
    ("this step will not run without cuDNN", "cudnn-major-mismatch"),
    ("CUDA Error: invalid argument", "program-error"),
    ("CUDA driver error: invalid argument", "program-error"),
    ("error in get_device_count at a.cu:3", "driver-too-old"),
    ("could not load TensorFlow", "cuda-version-mismatch"),
    ("torch worker: Floating point exception", EITHER_AGE),
    ("void fill_gpu_table():\nAssertion `n' failed", "program-error"),
    ("cuFFT crashed", "cuda-version-mismatch"),
    ("the TensorRT step failed", "tensorrt-incomplete"),
    ("nvcc crashed", "cuda-not-found"),
    ("the custom ops are broken", EXTENSION),
    ("VRAM problem", "gpu-out-of-memory"),
    ("Triton crashed", EITHER_AGE),
    ("RTX 5070\nthe GPU step went wrong", TOO_NEW),
    ("GTX 970\nthe GPU step went wrong", TOO_OLD),
    ("Radeon 780M\nthe GPU step went wrong", "not-an-nvidia-gpu"),
]
# A word about the GPU, beside an error that is about something else.
BYSTANDERS = [
    "layers were moved to the GPU\nerror: the prompt is too long",
    "settings(use_gpu=True, use_tensorrt=False) ERROR in a.png",
    "[error] [app] GPU settings: default",
    "GPU 0\ninit_no_state: devices = 2",
    "ERROR | worker | GPU 0 is ready",
    "error: the CUDA engine needs a model file",
    "GPU memory required: 2 GB",
    "running with CUDA\nthere is no audio device",
    "file not found\ndevice cuda:0",
    "error in /home/u/cuda/notes.txt",
    "GPU timing is not shown\nValueError: the list is empty",
    "CUDA graphs failed to warm up\nKeyError: 'voice'",
    "GPU count 1, using device: cpu\nError: wrong password",
    "ffmpeg --enable-cuda --enable-nvenc, GPU 0\nInput: Invalid argument",
    "device: cuda\nRuntimeError: Failed to load the audio",
    "onnxruntime-gpu: JavaScript heap out of memory",
    "GPU 0\nLLVM ERROR: Symbol not found: f",
    "GPU 0\nwarning: copies may be slow (including unable to run CUDA graph)",
    "select gpu from devices\nOperationalError: no such table: devices",
    'providers=["CPUExecutionProvider"]\nINVALID_PROTOBUF',
    "small model: no\n    - codec on the GPU: yes",
    "one CUDA device, capability 8.6\nerror loading the model",
    "ggml_cuda_init: one device\nSegmentation fault",
    "GPU process exited unexpectedly: exit_code=-1073741515",
]
UNPLACED = [
    "No module named 'mine.gpu_parts'",
    "The GPU worker stopped with code 7",
    "import tensorflow\nSegmentation fault (core dumped)",
    "显卡出了点问题",
    "torch worker ended with exit code 3221225501",
    "Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions. GPU 0",
    "Compile with TORCH_USE_CUDA_DSA to enable device-side assertions. GPU 0",
    "GPU 0: Successfully opened dynamic library cudnn64_8.dll\nconfig.yaml: No such file or directory",
    "device: cuda\nFileNotFoundError: weights.pt",
    "cudnn.benchmark is on\nERROR: settings.yaml not found",
    "options: no_gpu=False, --no-cuda",
    "tensor cores: no\nggml_cuda_init: one device",
    "Picked a GPU. Not found: voice.wav",
    "on the GPU, not found: voice.wav",
    "device=cuda compute_type=float16\nValueError: this language is not supported",
    "nvidia-smi lists one card\nError: ffmpeg not found",
    "loaded CUDA backend from C:\\a\\ggml-cuda.dll\nfailed to open a.gguf",
    "GPU 0: use tiles to avoid running out of memory",
    "providers: ['CUDAExecutionProvider', 'AzureExecutionProvider', 'CPUExecutionProvider']",
]


def explain(host, text):
    return host.run("explain", "--log-only", write(host.root / "log", text)).json


def causes(host, text):
    return [cause["code"] for cause in explain(host, text)["causes"]]


@pytest.mark.parametrize(("text", "code"), FIRST_CAUSES, ids=[code for _, code in FIRST_CAUSES])
def test_the_first_cause_is_the_same_however_the_lines_are_wrapped(linux, text, code):
    assert causes(linux, text)[0] == code
    assert causes(linux, "\n".join(textwrap.wrap(text, 19, drop_whitespace=False)))[0] == code


@pytest.mark.parametrize(("things", "forms", "code"), PAIRS, ids=[code for _, _, code in PAIRS])
def test_any_name_for_a_thing_goes_with_any_words_for_its_trouble(linux, things, forms, code):
    texts = [form.format(thing) for thing in things for form in forms]
    assert {text: causes(linux, text)[:1] for text in texts} == {text: [code] for text in texts}


@pytest.mark.parametrize(("library", "number", "form", "code"), STATUSES)
def test_a_status_by_number_name_or_text(linux, library, number, form, code):
    rows = [
        row
        for row in translations.rows("log_statuses.tsv")
        if (row["library"], row["number"]) == (library, str(number))
    ]
    report = explain(linux, form.format(number))
    assert report["statuses"] == [rows[0]["name"]] and report["causes"][0]["code"] == code
    for row in rows:
        assert causes(linux, f"failed: {row['name']}")[0] == code
        if row["text"]:
            assert causes(linux, f"{library} error: {row['text']}")[0] == code


@pytest.mark.parametrize(("text", "code"), AGES)
def test_advice_goes_only_in_the_gpus_direction(linux, text, code):
    found = causes(linux, text)
    opposite = {TOO_NEW} if code == TOO_OLD else {TOO_OLD, "gpu-too-old-for-cudnn"}
    assert found[0] == code and not opposite & set(found)


@pytest.mark.wording
@pytest.mark.parametrize("gpus", ["", "Quadro RTX 5000", "GTX 1060 and RTX 5090"])
def test_without_the_gpus_age_each_advice_has_its_condition(linux, gpus):
    fixes = {cause["code"]: cause["fix"] for cause in explain(linux, f"{gpus}\n{NO_KERNEL}")["causes"]}
    assert fixes[TOO_NEW].startswith("only for") and fixes[TOO_OLD].startswith("only for")


@pytest.mark.parametrize("beside", ["", "torch", "the CUDA driver is a stub library", "cuDNN is missing"])
@pytest.mark.parametrize(
    "text",
    [
        NO_KERNEL,
        "CUDA error: invalid argument",
        "CUDA error: operation not supported",
        "CUDA_ERROR_INVALID_PTX",
        "CUDNN_STATUS_EXECUTION_FAILED",
        "CUDNN_STATUS_ARCH_MISMATCH",
        "CUBLAS_STATUS_NOT_SUPPORTED",
        "CUFFT_INTERNAL_ERROR",
        "NVRTC_ERROR_COMPILATION",
        "Unable to find a valid cuDNN algorithm",
        "offloaded 0/12 layers to GPU",
    ],
)
def test_without_the_gpus_age_no_direction_stands_alone(linux, text, beside):
    found = set(causes(linux, f"{beside}\n{text}"))
    older, newer = bool(found & {TOO_OLD, "gpu-too-old-for-cudnn"}), TOO_NEW in found
    assert older == newer and not (newer and EITHER_AGE in found)
    assert beside or newer or EITHER_AGE in found or "offloaded" in text


@pytest.mark.parametrize(("gpu", "code"), [("", EITHER_AGE), ("GTX 970", TOO_OLD), ("RTX 4090", TOO_NEW)])
def test_the_cause_for_either_age_takes_the_gpus_direction(linux, gpu, code):
    assert set(causes(linux, f"{gpu}\nCUFFT_INTERNAL_ERROR")) & {EITHER_AGE, TOO_OLD, TOO_NEW} == {code}


@pytest.mark.wording
@pytest.mark.parametrize(
    ("text", "with_it", "without_it", "advice"),
    [
        ("CUDA out of memory", "tensorflow", "torch", "TF_FORCE_GPU_ALLOW_GROWTH"),
        ("MSVCP140.dll was not found", "torch", "onnxruntime", "PyQt"),
        ("compiling cuda_utils.c failed", "C:\\a\\b.py", "/tmp/tmp1/a.c", "embedded Python"),
        ("compiling cuda_utils.c failed", "/tmp/tmp1/a.c", "C:\\a\\b.py", "gcc"),
        ("Skipping registering GPU devices", "C:\\a\\b.py", 'File "/content/a.py"', "Windows"),
        ("Failed to initialize NVML: Unknown Error", "", "C:\\a\\b.py", "restart the container"),
    ],
)
def test_advice_is_only_for_logs_that_it_can_fit(linux, text, with_it, without_it, advice):
    assert advice in str(explain(linux, f"{with_it}\n{text}")["causes"])
    others = explain(linux, f"{without_it}\n{text}")["causes"]
    assert others and advice not in str(others)


@pytest.mark.wording
@pytest.mark.parametrize("text", ["cuInit: CUDA_ERROR_NO_DEVICE", "docker: Failed to initialize NVML: Unknown Error"])
def test_a_container_that_may_have_lost_its_gpu_is_to_be_restarted(linux, text):
    first = explain(linux, text)["causes"][0]
    assert "container" in first["fix"] and "restart" in first["fix"]


def test_no_cause_among_several_denies_the_others():
    words = {row["code"]: row["message"] for row in translations.rows("causes.tsv")}
    lists = [row["causes"].split() for row in translations.rows("log_signatures.tsv")]
    shared = {code for codes in lists if len(codes) > 1 for code in codes if code in words}
    assert len(shared) > 30
    assert [code for code in shared if re.search(r"will not help|not at fault|not the problem:", words[code])] == []


@pytest.mark.wording
def test_an_invalid_function_on_an_old_gpu_may_be_the_toolkits_fault(linux):
    found = explain(linux, "Tesla P40\nCUDA error: invalid device function")["causes"]
    assert [cause["code"] for cause in found[:2]] == [TOO_OLD, "cuda-version-mismatch"]
    assert found[0]["fix"].startswith("only for")


def test_what_is_not_found_at_the_drivers_start_is_no_kernel(linux):
    assert EITHER_AGE in causes(linux, "launching: CUDA_ERROR_NOT_FOUND")
    assert EITHER_AGE not in causes(linux, "cuInit: CUDA_ERROR_NOT_FOUND")


def test_advice_is_for_the_system_that_the_log_shows(linux):
    no_gpu = "Skipping registering GPU devices"
    assert "tf-no-native-windows-gpu" in causes(linux, f"C:\\Users\\u\\a.py\n{no_gpu}")
    assert "tf-no-native-windows-gpu" not in causes(linux, f"/home/u/a.py\n{no_gpu}")

    report = explain(linux, "built in /home/ci/wsl/: nvcuda.dll not found")
    assert report["system"] == "windows" and report["causes"][0]["code"] == "no-driver"
    assert "WSL" not in str(report["causes"])
    assert explain(linux, "CUDA out of memory")["system"] is None


def test_a_program_without_python_gets_no_advice_on_pip(linux):
    missing = "libcublas.so.12: cannot open shared object file"
    assert "pip-libs-not-on-loader-path" in causes(linux, f"ImportError: {missing}")
    assert "pip-libs-not-on-loader-path" not in causes(linux, f"./app: error while loading shared libraries: {missing}")


@pytest.mark.parametrize(
    ("text", "evidence", "code"),
    [
        ("libcuda.so.1: cannot open shared object file", "started by docker", "container-toolkit-missing"),
        ("no CUDA-capable device is detected", "podman", "container-toolkit-missing"),
        ("CUDA out of memory", "while taking pinned memory", "host-out-of-memory"),
        ("not enough GPU memory", "a kernel failed, probably from", EITHER_AGE),
    ],
)
def test_words_beside_a_message_add_a_cause(linux, text, evidence, code):
    alone, together = causes(linux, text), causes(linux, f"{evidence} {text}")
    assert code not in alone and code in together and alone[0] == together[0]


def test_a_warning_does_not_dilute_a_plain_error(linux):
    assert causes(linux, "TF-TRT Warning: Could not find TensorRT\nCUDA_ERROR_OUT_OF_MEMORY") == ["gpu-out-of-memory"]


@pytest.mark.parametrize(
    "form",
    [
        "Loaded runtime CuDNN library: {0}.1.0 but source was compiled with: {1}.3.0.",
        "Loaded runtime CuDNN library: {0}102 (compatibility version {0}100) but source was compiled with {1}300",
        "cuDNN version incompatibility: PyTorch was compiled against ({1}, 3, 0) but found runtime version ({0}, 1, 0)",
        "cuDNN version incompatibility: PyTorch was compiled against ({1}, 3, 2) but linked against ({0}, 0, 3)",
        "The installed Paddle is compiled with CUDNN {1}.9, but CUDNN version in your machine is {0}.1",
    ],
)
def test_two_versions_tell_a_wrong_major_from_an_old_minor(linux, form):
    same, other = (set(causes(linux, form.format(loaded, 8))) for loaded in (8, 7))
    assert same - other == {"cudnn-minor-too-old"} and other - same == {"cudnn-major-mismatch"}


@pytest.mark.parametrize(
    ("lacking", "code"),
    [
        ("libcuda.so", "unversioned-so-missing"),
        ("libcuda.so.1", "no-driver"),
        ("libnvrtc.so", "unversioned-so-missing"),
        ("libcublas.so.11", "cudnn-built-for-other-cuda"),
        ("libz.so.1", "library-not-found"),
    ],
)
def test_a_part_that_lacks_another_library_is_itself_there(linux, lacking, code):
    text = f"Could not load library libcudnn_cnn_infer.so.8. Error: {lacking}: cannot open shared object file"
    found = causes(linux, text)
    assert found[0] == code and not {"cudnn-not-found", "cudnn-major-mismatch", "incomplete-cudnn"} & set(found)
    assert "libcuda." not in lacking or "pip-libs-not-on-loader-path" not in found


@pytest.mark.wording
@pytest.mark.parametrize(
    "text",
    [
        "E cuda_dnn.cc:8310] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when "
        "one has already been registered",
        "W computation_placer.cc:177] computation placer already registered. Please check linkage",
        "I cuda_executor.cc:1015] successful NUMA node read from SysFS had negative value (-1)",
    ],
)
def test_a_harmless_message_is_called_so_and_hides_no_error(linux, text):
    report = explain(linux, text)
    assert len(report["harmless"]) == 1 and report["causes"] == []
    shown = linux.text("explain", write(linux.root / "log", text)).out
    assert shown.startswith("harmless: ") and "does not know" not in shown

    report = explain(linux, f"{text}\nCUDA_ERROR_OUT_OF_MEMORY")
    assert len(report["harmless"]) == 1 and [cause["code"] for cause in report["causes"]] == ["gpu-out-of-memory"]


WARNINGS = [
    "UserWarning: Found no NVIDIA driver",
    "W tensorflow/a.cc:1] Could not load dynamic library 'cudart64_110.dll'",
    "12:00 | INFO | CUDA is not available",
    "CUDA is not available, falling back to CPU",
]


@pytest.mark.wording
@pytest.mark.parametrize("warning", WARNINGS)
@pytest.mark.parametrize("error", ["KeyError: 'voice'", "ValueError: the list is empty"])
def test_a_warning_is_not_the_cause_of_an_unrelated_error(linux, warning, error):
    code = causes(linux, warning)[0]
    report = explain(linux, f"{warning}\r\n{error}")
    assert (report["causes"], report["about_gpu"]) == ([], True)
    assert "the program went on after it" in report["notes"][0] and f"explain {code}`" in report["notes"][0]


@pytest.mark.parametrize(
    "text",
    [
        "Error loading cublasLt64_12.dll, which is missing\nKeyError: 'output'",
        "WARNING: cublasLt64_12.dll is missing\nRuntimeError: Failed to create CUDAExecutionProvider",
        "WARNING: cublasLt64_12.dll is missing\nRuntimeError: the GPU worker stopped",
        "GetProviderInfo: cublasLt64_12.dll is missing\nKeyError: 'output'",
        "gpu_info: cublasLt64_12.dll is missing\nKeyError: 'output'",
        "WARNING: No module named 'extras'\nWARNING: cublasLt64_12.dll is missing",
    ],
)
def test_another_error_hides_no_failure_of_the_gpu(linux, text):
    assert causes(linux, text)[0] == "cuda-version-mismatch"


@pytest.mark.wording
def test_an_error_that_a_framework_went_on_after_is_explained_and_called_so(linux):
    logged = "[E:onnxruntime:Default] libcublasLt.so.12: cannot open shared object file"
    alone, followed = explain(linux, logged), explain(linux, f"{logged}\n['CPUExecutionProvider']\nKeyError: 'a'")
    assert alone["causes"] == followed["causes"] != [] and "notes" not in alone
    assert "the error that stopped it looks unrelated" in followed["notes"][0]


def test_a_line_number_in_a_source_file_is_no_compute_capability(linux):
    assert causes(linux, f"launch.cc:57] {NO_KERNEL}") == causes(linux, NO_KERNEL)


def test_memory_that_the_cpu_lacks_is_not_the_gpus(linux):
    assert causes(linux, "OOM when allocating on device:CPU:0 by allocator cpu") == ["host-out-of-memory"]


def test_a_web_pages_escapes_are_read_as_their_characters(linux):
    assert causes(linux, "name &#x27;_C&#x27; is not defined") == causes(linux, "name '_C' is not defined") != []


def test_a_device_side_assertion_gets_no_advice_on_hardware(linux):
    assert causes(linux, "CUDA error: device-side assert triggered") == ["program-error"]


def test_a_library_older_than_nvidias_wheels_gets_no_advice_on_pip(linux):
    missing = "libcudnn.so.{}: cannot open shared object file"
    assert "pip-libs-not-on-loader-path" in causes(linux, missing.format(8))
    assert "pip-libs-not-on-loader-path" not in causes(linux, missing.format(7))


@pytest.mark.parametrize("text", UNRELATED)
def test_unrelated_text(linux, text):
    report = explain(linux, text)
    assert (report["causes"], report["about_gpu"], report["statuses"]) == ([], False, [])


@pytest.mark.wording
@pytest.mark.parametrize("text", UNPLACED + BYSTANDERS)
def test_text_about_a_gpu_that_cannot_be_placed(linux, text):
    report = explain(linux, text)
    assert (report["causes"], report["about_gpu"]) == ([], True)
    shown = linux.text("explain", write(linux.root / "log", text)).out
    assert "does not know" in shown and "cudnnctl trace --" in shown and "does not look like" not in shown


@pytest.mark.wording
@pytest.mark.parametrize(("text", "code"), GUESSES)
def test_a_guess_is_called_one_and_offers_trace(linux, text, code):
    report = explain(linux, text)
    assert report["guessed"] and report["causes"][0]["code"] == code
    assert all(cause["fix"].startswith("only for") for cause in report["causes"] if cause["code"] in (TOO_OLD, TOO_NEW))
    shown = linux.text("explain", "--log-only", write(linux.root / "log", text)).out
    assert shown.startswith("cudnnctl does not know") and "cudnnctl trace --" in shown


def test_a_telling_message_outranks_any_guess(linux):
    report = explain(linux, "the GPU step went wrong\nCUDA_ERROR_OUT_OF_MEMORY")
    assert not report["guessed"] and [cause["code"] for cause in report["causes"]] == ["gpu-out-of-memory"]


def test_the_tables_agree():
    terms, signatures = translations.rows("log_terms.tsv"), translations.rows("log_signatures.tsv")
    used = {name for row in signatures for name in re.findall(r"[\w-]+", row["terms"])}
    used |= {name for row in terms if row["role"] == "pair" for name in re.findall(r"[\w-]+", row["phrases"])}
    for_the_program = r".*-(call|loader|path)|demand|aside|logged-error|raised-about-gpu"
    unused = {
        row["term"]
        for row in terms
        if row["role"] in ("", "pair", "thing") and not re.fullmatch(for_the_program, row["term"])
    } - used
    assert not unused and used <= {row["term"] for row in terms}

    wordings = {name for row in signatures for name in re.findall(r":(\S+)", row["causes"])}
    wordings |= {row["term"] for row in terms if row["role"] == "harmless"}
    assert wordings == {row["id"] for row in translations.rows("log_wordings.tsv")}


def test_no_term_is_paired_from_itself():
    sources = collections.defaultdict(set)
    for row in translations.rows("log_terms.tsv"):
        if row["role"] == "pair":
            sources[row["term"]].update(re.findall(r"[\w-]+", row["phrases"]))
    order = list(graphlib.TopologicalSorter(sources).static_order())
    assert order.index("no-fit") < order.index("no-gpu-found")


def test_each_status_that_a_term_names_is_a_real_one():
    real = " ".join(row["name"] for name in ("statuses.tsv", "log_statuses.tsv") for row in translations.rows(name))
    phrases = "|".join(row["phrases"] for row in translations.rows("log_terms.tsv") if not row["role"])
    named = re.findall(r"cudaError[A-Z]\w+|\b(?:CU[A-Z]+|NV[A-Z]+)_(?:ERROR|STATUS)_\w+|ErrorCode::\w+", phrases)
    assert len(named) > 50 and [name for name in named if name not in real] == []


def test_verify_and_explain_number_the_statuses_alike():
    numbers = {row["name"]: row["number"] for row in translations.rows("log_statuses.tsv")}
    for row in translations.rows("cuda_statuses.tsv"):
        assert numbers[row["name"]] == (row["driver"] or row["cublas"])
