"""A stand-in for torch/__init__.py: it loads its libraries as the real one does, and convolves lists.

STANDIN_TORCH is a fault: cpu, wrong, nan, no-cudnn, raise, abort, hang, or the path of a library to load as well.
"""

import ctypes
import glob
import os
import sys
import time
from itertools import product
from types import SimpleNamespace

FAULT = os.environ.get("STANDIN_TORCH", "")
LIBRARIES = os.path.join(os.path.dirname(__file__), "lib")

if sys.platform == "win32":
    os.add_dll_directory(LIBRARIES)
for path in sorted(glob.glob(os.path.join(glob.escape(LIBRARIES), "*"))) + [FAULT] * os.path.isabs(FAULT):
    ctypes.CDLL(path)


class Tensor:
    def __init__(self, values, device):
        self.values, self.device, self.is_cuda = values, device, device.startswith("cuda")

    def reshape(self, shape):
        self.shape = shape
        return self

    def flatten(self):
        return self

    def tolist(self):
        return self.values


def start():
    if FAULT == "cpu":
        raise RuntimeError("The NVIDIA driver on your system is too old")


def conv2d(images, filters):
    if FAULT == "raise":
        raise RuntimeError("cuDNN error:\nCUDNN_STATUS_EXECUTION_FAILED")
    if FAULT == "abort":
        os.abort()
    while FAULT == "hang":
        time.sleep(1)
    if images.is_cuda:
        ctypes.CDLL("cudnn64_9.dll" if sys.platform == "win32" else "libcudnn.so.9").cudnnCnnVersionCheck()
    (batch, channels, side, _), (count, _, window, _) = images.shape, filters.shape
    out = side - window + 1
    result = [0.0] * (batch * count * out * out)
    for index, (k, c, r, s) in enumerate(product(*map(range, filters.shape))):
        for n, row, column in product(range(batch), range(out), range(out)):
            pixel = images.values[((n * channels + c) * side + row + r) * side + column + s]
            result[((n * count + k) * out + row) * out + column] += pixel * filters.values[index]
    if images.device == os.environ.get("STANDIN_TORCH_DEVICE", images.device):
        result[5] += {"wrong": 100, "nan": float("nan")}.get(FAULT, 0)
    return Tensor(result, images.device)


tensor = Tensor
cuda = SimpleNamespace(init=start)
nn = SimpleNamespace(functional=SimpleNamespace(conv2d=conv2d))
backends = SimpleNamespace(cudnn=SimpleNamespace(is_acceptable=lambda _: FAULT != "no-cudnn"))
