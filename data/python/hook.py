"""Gives this Python environment the cuDNN in the folders beside this file.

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
_handles: "list[object]" = []


def _bundled_by_torch(front: str) -> bool:
    torch = os.path.join(_SITE, "torch")
    if os.path.exists(os.path.join(torch, "lib", front)):
        return True
    if not (os.path.exists(torch) and os.path.exists(os.path.join(_SITE, "nvidia", "cudnn", "lib", front))):
        return False
    with open(os.path.join(torch, "version.py"), "rb") as file:
        return any(line.startswith(b"cuda") and b"." in line for line in file)


def _find_sets() -> "dict[str, list[str]]":
    """Each folder's libraries in load order. A PyTorch that is installed later keeps its own."""
    sets = {}
    for entry in sorted(os.listdir(_HERE)):
        folder = os.path.join(_HERE, entry)
        order = os.path.join(folder, "order.txt")
        if entry.startswith("cudnn") and os.path.exists(order):
            with open(order, "rb") as file:
                names = file.read().decode().split()
            if os.path.exists(os.path.join(folder, "override.txt")) or not _bundled_by_torch(names[0]):
                sets[folder] = names
    return sets


def _has_rival(names: "list[str]") -> bool:
    """Whether Windows would search a folder with another copy before ours."""
    windows = os.environ.get("SYSTEMROOT", "C:\\Windows")
    folders = [sys.base_prefix, os.path.join(sys.base_prefix, "Library", "bin"), os.path.join(windows, "System32")]
    folders += [windows, os.curdir, os.path.join(_SITE, "onnxruntime", "capi")]
    return any(os.path.exists(os.path.join(folder, name)) for folder in folders for name in names)


def _preload(folder: str, names: "list[str]") -> None:
    """A loaded name wins every later search. A part that fails here fails again, visibly, when it is used."""
    native = __import__("_ctypes")
    for name in names:
        path = os.path.join(folder, name)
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

    def __init__(self, sets: "dict[str, list[str]]") -> None:
        self.waiting = sets
        self.native_code_seen = False

    def preload(self, always: bool) -> None:
        self.native_code_seen = True
        for folder, names in list(self.waiting.items()):
            if always or not _WINDOWS or _has_rival(names):
                del self.waiting[folder]
                _preload(folder, names)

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
    for folder in sets if _WINDOWS else ():
        # Imports and ctypes search added folders; cuDNN's own later loads search PATH.
        if hasattr(os, "add_dll_directory"):
            _handles.append(os.add_dll_directory(folder))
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
