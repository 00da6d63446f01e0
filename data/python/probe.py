"""Carries out cudnnctl's load check in the target's own interpreter; src/probe/child_load.c is its twin."""

import ctypes
import os
import sys

WINDOWS = sys.platform == "win32"


def say(key: str, value: object) -> None:
    line = " ".join(f"{value}".splitlines())
    os.write(1, f"\n@cudnnctl {key} {line}\n".encode("utf-8", "surrogateescape"))


def loaded_path(name: str) -> "str | None":
    if sys.platform == "win32":
        kernel32 = ctypes.WinDLL("kernel32")
        kernel32.GetModuleHandleW.restype = ctypes.c_void_p
        module = kernel32.GetModuleHandleW(name)
        path = ctypes.create_unicode_buffer(32768)
        return path.value if module and kernel32.GetModuleFileNameW(ctypes.c_void_p(module), path, 32768) else None
    try:
        library = ctypes.CDLL(name, mode=os.RTLD_NOLOAD | os.RTLD_LAZY)
    except OSError:
        return None
    # glibc's handle is the link map, whose second field is the file's name.
    return os.fsdecode(ctypes.cast(library._handle, ctypes.POINTER(ctypes.c_char_p))[1])


def open_library(name: str, as_native_code: bool) -> "ctypes.CDLL | None":
    try:
        if as_native_code and WINDOWS and hasattr(os, "add_dll_directory"):
            return ctypes.CDLL(name, winmode=0)
        return ctypes.CDLL(name)
    except OSError as error:
        say("failed", error)
        return None


def call(front: "ctypes.CDLL | None", name: str) -> None:
    function = getattr(front, name, None)
    if function is not None:
        function.restype = ctypes.c_uint
    say("result", "absent" if function is None else function())


def prepare_search(verb: str, folder: str) -> None:
    if sys.platform == "win32":
        if verb == "path":
            os.environ["PATH"] = folder + ";" + os.environ.get("PATH", "")
        elif verb == "prefer":
            ctypes.windll.kernel32.SetDllDirectoryW(folder)
        elif hasattr(os, "add_dll_directory"):
            os.add_dll_directory(folder)


def main() -> None:
    front = None
    for instruction in sys.argv[1:]:
        say("step", instruction)
        verb, _, subject = instruction.partition("=")
        if verb in ("front", "native-front"):
            front = open_library(subject, as_native_code=verb != "front")
            if front is None:
                break
        elif verb in ("open", "try"):
            open_library(subject, as_native_code=True)
        elif verb == "call":
            call(front, subject)
        elif verb == "where":
            say("result", loaded_path(subject) or "")
        else:
            prepare_search(verb, subject)
    say("done", "")
    os._exit(0)


main()
