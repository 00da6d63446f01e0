"""What the real loader gives each place. It is asked again only about files that it has not seen."""

import copy
import os
from dataclasses import dataclass
from pathlib import Path

from support import standins as st
from walk import files
from walk.computer import MAJORS

# Prints what probe.c does.
PYTHON_PROBE = """
import ctypes, sys
for name in sys.argv[1:]:
    try:
        library = ctypes.CDLL(name)
    except OSError:
        continue
    if sys.platform == "win32":
        buffer = ctypes.create_unicode_buffer(1000)
        ctypes.windll.kernel32.GetModuleFileNameW(ctypes.c_void_p(library._handle), buffer, 1000)
        path = buffer.value
    else:
        path = ctypes.cast(library._handle, ctypes.POINTER(ctypes.c_char_p))[1].decode()
    print(name, path, "", sep="\\t", end="", flush=True)
    print(library.cudnnGetVersion())
"""


@dataclass(frozen=True)
class Load:
    release: str | None  # the version of the front library, or None if that is one of the user's own
    whole: bool  # its first part loads too, and is of that version


def number_of(version):
    major, minor, patch = map(int, version.split("."))
    return major * (10000 if major > 8 else 1000) + minor * 100 + patch


class Loaders:
    def __init__(self, computer):
        self.computer, self.host = computer, computer.host
        self.fronts = {st.cudnn_name(self.host.system, major): major for major in MAJORS}
        self.probe = computer.supplies / computer.probe_name
        self.answers = {}

    def ask(self, words, search_path=(), with_cache=False):
        """A Load for each major that is found."""
        host = copy.copy(self.host)
        host.cwd = host.root / "temp"
        if host.windows:
            host.env = host.env | {"PROBE_PATH": ";".join([".", *map(host.native, search_path)])}
        else:
            host.search_path = list(search_path)
            if not with_cache:
                host.mounts = host.mounts | {"/etc": host.root / "temp"}
        outcome = host.start(*words, *self.fronts)

        loads = {}
        for line in outcome.out.splitlines():
            name, path, number = line.split("\t")
            release = self.computer.libraries.get(files.content_at(host.local(path)))
            loads[self.fronts[name]] = Load(release, release is not None and number == str(number_of(release)))
        if outcome.status and "Could not locate" not in outcome.out:
            raise RuntimeError(f"the probe failed: {outcome}")
        return loads

    def remembered(self, key, *question, **more):
        if key not in self.answers:
            self.answers[key] = self.ask(*question, **more)
        return self.answers[key]

    def alike(self, found):
        """The user's files differ in a serial number that no loader reads."""
        return self.computer.users_files.get(found, found)

    def libraries_in(self, folder):
        found = files.scan(folder)
        return frozenset((name, self.alike(found[name])) for name in found if "cudnn" in name)

    def of_place(self, place, found):
        """`found` is what the place holds now. No stored search path takes part."""
        unread = ("receipt.json", ".pyc", "__pycache__", ".h", ".lib", ".cudnnctl-new", "lock", "-version")
        read = {
            (name, self.alike(content))
            for name, content in found.items()
            if ("cudnn" in name or name.endswith("torch/version.py")) and not name.endswith(unread)
        }
        # The hook may name libraries anywhere.
        for name in found:
            if name.endswith("order.txt"):
                lines = (place.folder / name).read_text().splitlines()
                outside = [self.host.local(line) for line in lines if line.startswith("/") or line[1:2] == ":"]
                read |= {(path, self.alike(files.content_at(path))) for path in outside}
        key = (place.kind, frozenset(read))

        if place.kind == "python":
            return self.remembered(key, [self.computer.environment(place.folder).python, "-B", "-c", PYTHON_PROBE])
        if place.kind == "program":
            return self.remembered(key, [place.folder / self.computer.probe_name])
        return self.remembered(key, [self.probe], [self.computer.library_folder(place)])

    def of_stored_path(self, scope, entries, profiles=(".profile", ".bashrc")):
        """What a program that is started now gets from that scope alone."""
        paths = self.computer.search_paths
        folders = paths.stored_folders(entries)
        if not self.host.windows and scope == "machine":
            folders = paths.cached_folders()
        key = (scope, *((os.path.basename(os.path.dirname(folder)), self.libraries_in(folder)) for folder in folders))

        if self.host.windows:
            return self.remembered(key, [self.probe], [Path(folder) for folder in folders])
        if scope == "machine":
            return self.remembered(key, [self.probe], with_cache=True)
        key += (profiles, *(line for line in entries if "MINE" not in line))
        script = "".join(f". ~/{name} && " for name in profiles) + 'exec "$@"'
        return self.remembered(key, ["sh", "-c", script, "sh", self.probe])
