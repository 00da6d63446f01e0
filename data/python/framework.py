"""Runs a small convolution through one framework, and says where it ran and which cuDNN files were loaded.

Arguments: the number of each GPU with commas between, the frameworks to import first, and the one to check.
"""

import importlib
import os
import sys
from itertools import product
from types import ModuleType
from typing import Any, Callable, Dict, List, Tuple

BATCH, CHANNELS, SIDE, FILTERS, WINDOW = 2, 8, 7, 16, 3
OUT = SIDE - WINDOW + 1
INPUT_SHAPE = (BATCH, CHANNELS, SIDE, SIDE)
FILTER_SHAPE = (FILTERS, CHANNELS, WINDOW, WINDOW)
# Small whole numbers stay exact in TF32.
INPUT = [float(i * i % 13 - 6) for i in range(BATCH * CHANNELS * SIDE * SIDE)]
FILTER = [float(i * i % 7 - 2) for i in range(FILTERS * CHANNELS * WINDOW * WINDOW)]

# The result in NCHW order, and whether a GPU made it.
Outcome = Tuple[List[float], bool]


def say(key: str, value: object) -> None:
    line = " ".join(f"{value}".split("\n")).replace("\r", "")
    os.write(1, f"\n@cudnnctl {key} {line}\n".encode("utf-8", "surrogateescape"))


def expected() -> List[float]:
    return [
        sum(
            INPUT[((n * CHANNELS + c) * SIDE + row + r) * SIDE + column + s]
            * FILTER[((k * CHANNELS + c) * WINDOW + r) * WINDOW + s]
            for c, r, s in product(range(CHANNELS), range(WINDOW), range(WINDOW))
        )
        for n, k, row, column in product(range(BATCH), range(FILTERS), range(OUT), range(OUT))
    ]


def error_of(result: List[float]) -> float:
    """The largest difference as a share of the largest expected value."""
    wanted = expected()
    if len(result) != len(wanted) or any(value != value for value in result):
        return float("inf")
    return max(abs(a - b) for a, b in zip(result, wanted)) / max(map(abs, wanted))


def arrays() -> Tuple[Any, Any]:
    numpy = importlib.import_module("numpy")
    return numpy.array(INPUT, "float32").reshape(INPUT_SHAPE), numpy.array(FILTER, "float32").reshape(FILTER_SHAPE)


def with_pytorch(torch: ModuleType, gpu: int) -> Outcome:
    device = f"cuda:{gpu}"
    try:
        torch.cuda.init()
    except (AssertionError, RuntimeError) as error:
        say("because", error)
        device = "cpu"
    result = torch.nn.functional.conv2d(
        torch.tensor(INPUT, device=device).reshape(INPUT_SHAPE),
        torch.tensor(FILTER, device=device).reshape(FILTER_SHAPE),
    )
    if result.is_cuda and not torch.backends.cudnn.is_acceptable(result):
        say("without-cudnn", "")
    return result.flatten().tolist(), result.is_cuda


def with_tensorflow(tf: ModuleType, gpu: int) -> Outcome:
    if not tf.executing_eagerly():
        tf.compat.v1.enable_eager_execution()
    images, filters = arrays()
    usable = len(tf.config.experimental.list_physical_devices("GPU")) > gpu
    # Its CPU kernel takes only channels-last.
    with tf.device(f"/GPU:{gpu}" if usable else "/CPU:0"):
        result = tf.nn.conv2d(images.transpose(0, 2, 3, 1), filters.transpose(2, 3, 1, 0), [1, 1, 1, 1], "VALID")
    return result.numpy().transpose(0, 3, 1, 2).flatten().tolist(), "GPU" in result.device


def with_jax(jax: ModuleType, gpu: int) -> Outcome:
    try:
        device = jax.devices("gpu")[gpu]
    except RuntimeError as error:
        say("because", error)
        device = jax.devices("cpu")[0]
    images, filters = (jax.device_put(array, device) for array in arrays())
    result = jax.lax.conv(images, filters, (1, 1), "VALID")
    places = result.devices() if hasattr(result, "devices") else [result.device()]
    return result.flatten().tolist(), all(place.platform != "cpu" for place in places)


def with_paddle(paddle: ModuleType, gpu: int) -> Outcome:
    usable = paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count() > gpu
    paddle.set_device(f"gpu:{gpu}" if usable else "cpu")
    result = paddle.nn.functional.conv2d(*map(paddle.to_tensor, arrays()))
    return result.numpy().flatten().tolist(), result.place.is_gpu_place()


def field(number: int, *content: "int | bytes") -> bytes:
    """One Protocol Buffers field: a number, or the pieces of a message or string. All here are below 2**14."""

    def varint(value: int) -> bytes:
        return bytes([value] if value < 128 else [value & 127 | 128, value >> 7])

    if isinstance(content[0], int):
        return varint(number << 3) + varint(content[0])
    body = b"".join(piece for piece in content if isinstance(piece, bytes))
    return varint(number << 3 | 2) + varint(len(body)) + body


def onnx_model() -> bytes:
    """y = Conv(x, w), by the field numbers of onnx.proto, since the onnx package is rarely installed."""

    def tensor(name: bytes, shape: Tuple[int, ...]) -> bytes:
        sizes = [field(1, field(1, size)) for size in shape]
        return field(1, name) + field(2, field(1, field(1, 1), field(2, *sizes)))

    node = field(1, field(1, b"x"), field(1, b"w"), field(2, b"y"), field(4, b"Conv"))
    inputs = field(11, tensor(b"x", INPUT_SHAPE)) + field(11, tensor(b"w", FILTER_SHAPE))
    output = field(12, tensor(b"y", (BATCH, FILTERS, OUT, OUT)))
    return field(1, 6) + field(7, node, field(2, b"check"), inputs, output) + field(8, field(2, 11))


def with_onnxruntime(onnxruntime: ModuleType, gpu: int) -> Outcome:
    cuda = "CUDAExecutionProvider"
    offered = cuda in onnxruntime.get_available_providers()
    providers: List[object] = [(cuda, {"device_id": str(gpu)})] if offered else []
    session = onnxruntime.InferenceSession(onnx_model(), providers=[*providers, "CPUExecutionProvider"])
    # Otherwise a run that fails is repeated on the CPU.
    session.disable_fallback()
    result = session.run(None, dict(zip("xw", arrays())))[0]
    return result.flatten().tolist(), cuda in session.get_providers()


FRAMEWORKS: Dict[str, Tuple[str, Callable[[ModuleType, int], Outcome]]] = {
    "pytorch": ("torch", with_pytorch),
    "tensorflow": ("tensorflow", with_tensorflow),
    "jax": ("jax", with_jax),
    "paddlepaddle-gpu": ("paddle", with_paddle),
    "onnxruntime-gpu": ("onnxruntime", with_onnxruntime),
}


def loaded_files() -> List[str]:
    if sys.platform == "win32":
        import ctypes

        kernel32 = ctypes.WinDLL("kernel32")
        modules, size = (ctypes.c_void_p * 8192)(), ctypes.c_uint()
        kernel32.K32EnumProcessModules(ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size))
        path = ctypes.create_unicode_buffer(32768)
        handles = [ctypes.c_void_p(module) for module in modules if module]
        return [path.value for handle in handles if kernel32.GetModuleFileNameW(handle, path, len(path))]
    with open("/proc/self/maps", "rb") as maps:
        return sorted({os.fsdecode(line[line.index(b"/") : -1]) for line in maps if b" /" in line})


def say_cudnn(was_used: bool) -> None:
    paths = [path for path in loaded_files() if os.path.basename(path).lower().startswith(("cudnn", "libcudnn"))]
    for path in paths:
        say("file", path)
    # A front library that was only preloaded may have no parts, and would abort when asked.
    for path in paths if was_used else ():
        if os.path.basename(path).lower().startswith(("cudnn64_", "libcudnn.", "libcudnn-")):
            import ctypes

            say("number", ctypes.CDLL(path).cudnnGetVersion())
            return


def check(gpus: List[int], names: List[str]) -> bool:
    """Returns whether a GPU computed."""
    for name in names:
        say("importing", FRAMEWORKS[name][0])
        module = importlib.import_module(FRAMEWORKS[name][0])
    for gpu in gpus:
        say("convolving", gpu)
        result, on_gpu = FRAMEWORKS[names[-1]][1](module, gpu)
        say("result", f"{gpu} {'gpu' if on_gpu else 'cpu'} {error_of(result)!r}")
        if not on_gpu:
            return False
    return True


def main() -> None:
    # Left alone, these two take most of the GPU's memory at once.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    was_used = False
    try:
        was_used = check([int(gpu) for gpu in sys.argv[1].split(",")], sys.argv[2:])
    except Exception as error:
        say("raised", f"{type(error).__name__}: {error}"[:1000])
    say_cudnn(was_used)
    say("done", "")
    sys.stdout.flush()
    os._exit(0)


main()
