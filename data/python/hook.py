"""Gives this Python environment the cuDNN and CUDA that the order.txt files beside this one list.

Written by cudnnctl; `cudnnctl undo` takes it back. It runs at every start, so it imports nothing new.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_HERE = os.path.dirname(os.path.abspath(__file__))
_SITE = os.path.dirname(_HERE)
_WINDOWS = sys.platform == "win32"
_LARGEST_LIST = 65536
_handles: "list[object]" = []


def _bundled_by_torch(name: str) -> bool:
    torch = os.path.join(_SITE, "torch")
    nvidia = os.path.join(_SITE, "nvidia")
    if os.path.exists(os.path.join(torch, "lib", name)):
        return True
    packages = os.listdir(nvidia) if os.path.isdir(nvidia) else []
    if not any(os.path.exists(os.path.join(nvidia, package, "lib", name)) for package in packages):
        return False
    with open(os.path.join(torch, "version.py"), "rb") as file:
        return any(line.startswith(b"cuda") and b"." in line for line in file)


def _yield_to_torch(entry: str, lines: "list[str]") -> "list[str]":
    """A PyTorch that is installed later keeps its own. A line that starts with .. is this environment's own copy."""
    kept = [line for line in lines if line.startswith("..") or not _bundled_by_torch(os.path.basename(line))]
    return [] if entry.startswith("cudnn") and kept != lines else kept


def _find_sets() -> "list[list[str]]":
    """The libraries of each set in load order, CUDA's first. `cudnnctl run` and `env` can outrank a set."""
    outranked = os.environ.get("CUDNNCTL_SETS", "").split()
    has_torch = os.path.exists(os.path.join(_SITE, "torch"))
    sets = []
    for entry in sorted(os.listdir(_HERE)):
        if not entry.startswith("cud") or entry in outranked:
            continue
        folder = os.path.join(_HERE, entry)
        try:
            with open(os.path.join(folder, "order.txt"), "rb", buffering=0) as file:
                lines = [line for line in file.read(_LARGEST_LIST).decode().splitlines() if line]
        except OSError:
            continue
        if has_torch and not os.path.exists(os.path.join(folder, "override.txt")):
            lines = _yield_to_torch(entry, lines)
        sets.append([os.path.normpath(os.path.join(folder, line)) for line in lines])
    return sets


def _folders_of(sets: "list[list[str]]") -> "list[str]":
    return list(dict.fromkeys(os.path.dirname(path) for paths in sets for path in paths))


def _has_rival(paths: "list[str]", added: "list[str]") -> bool:
    """Whether Windows could search a folder with another copy before ours."""
    windows = os.environ.get("SYSTEMROOT", "C:\\Windows")
    folders = [sys.base_prefix, os.path.join(sys.base_prefix, "Library", "bin"), os.path.join(windows, "System32")]
    folders += [windows, os.curdir, os.path.join(_SITE, "onnxruntime", "capi"), *added]
    others = (os.path.join(folder, os.path.basename(path)) for folder in folders for path in paths)
    return any(other not in paths and os.path.exists(other) for other in others)


def _preload(paths: "list[str]") -> None:
    """A loaded name wins every later search. A part that fails here fails again, visibly, when it is used."""
    native = __import__("_ctypes")
    for path in paths:
        try:
            _handles.append(native.LoadLibrary(path) if _WINDOWS else native.dlopen(path, os.RTLD_LOCAL))
        except OSError:
            continue


def _is_foreign_extension(name: str, path: "Sequence[str] | None") -> bool:
    machinery = sys.modules["_frozen_importlib_external"]
    spec = machinery.PathFinder.find_spec(name, path)
    return (
        spec is not None
        and isinstance(spec.loader, machinery.ExtensionFileLoader)
        and os.path.basename(os.path.dirname(spec.origin)) not in ("lib-dynload", "DLLs")
        and os.path.dirname(spec.origin) != sys.base_prefix
    )


class _Preloader:
    """Watches imports, and finds nothing. Loading cuDNN is slow, so it waits for native code that could need it."""

    def __init__(self, sets: "list[list[str]]") -> None:
        self.waiting = sets
        self.folders = _folders_of(sets)
        self.native_code_seen = False

    def preload(self, always: bool) -> None:
        self.native_code_seen = True
        for paths in list(self.waiting):
            if always or not _WINDOWS or _has_rival(paths, self.folders):
                self.waiting.remove(paths)
                _preload(paths)

    def find_spec(self, name: str, path: "Sequence[str] | None" = None, target: object = None) -> None:
        try:
            # CTranslate2 brings a front library of its own, and calls SetDllDirectory.
            if name == "ctranslate2":
                self.preload(always=True)
            elif not self.native_code_seen and (name == "ctypes" or _is_foreign_extension(name, path)):
                self.preload(always=False)
        except Exception:
            self.native_code_seen = True


def _activate() -> None:
    sets = _find_sets()
    for folder in _folders_of(sets) if _WINDOWS else ():
        # Imports and ctypes search added folders; cuDNN's own later loads search PATH.
        try:
            if hasattr(os, "add_dll_directory"):
                _handles.append(os.add_dll_directory(folder))
        except OSError:
            continue
        others = [entry for entry in os.environ.get("PATH", "").split(";") if entry != folder]
        os.environ["PATH"] = ";".join([folder, *others])
    if sets and not any(type(finder).__module__ == __name__ for finder in sys.meta_path):
        preloader = _Preloader(sets)
        sys.meta_path.insert(0, preloader)
        if "ctypes" in sys.modules:
            preloader.preload(always=False)


try:
    _activate()
except Exception as error:
    # Python has to start whatever has happened to these files.
    problem = error
