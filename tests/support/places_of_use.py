"""Environments, programs and toolkits that tests place cuDNN 9 in."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from support import pythons
from support import standins as st
from support.hosts import Host, tree

# On Windows, cuDNN looks for its parts beside the program and on PATH, so that is where a toolkit has to be.
LOAD = """
import ctypes, os, sys
if os.path.isabs(sys.argv[1]):
    os.environ["PATH"] = os.path.dirname(sys.argv[1]) + os.pathsep + os.environ["PATH"]
print(ctypes.CDLL(sys.argv[1]).cudnnGetVersion())
"""


def as_restored(host, files):
    """`unuse` restores by copying, and a Windows program cannot copy the Unix mode that Wine's files have."""
    if not host.windows:
        return files
    return {name: state[0] if isinstance(state, tuple) else state for name, state in files.items()}


@dataclass
class Place:
    host: Host
    kind: str
    folder: Path
    libraries: str  # the folder of its cuDNN, from `folder`
    own_version: int | None  # what it loads before cudnnctl comes

    @property
    def words(self):
        return ["--toolkit" if self.kind == "toolkit" else "--for", self.folder]

    def use(self, version):
        return self.host.run("use", version, *self.words, "--yes", "--no-verify").json

    def unuse(self, *words):
        return self.host.run("unuse", *words, *self.words, "--yes").json

    def file(self, part=None):
        return self.folder / self.libraries / st.cudnn_name(self.host.system, 9, part)

    def loads(self):
        """What cudnnGetVersion says in a real process, or None."""
        if self.kind == "python":
            python = self.folder / ("Scripts/python.exe" if self.host.windows else "bin/python")
            outcome = self.host.start(python, "-c", LOAD, self.file().name)
        else:
            python = pythons.base_python(self.host) / "python.exe" if self.host.windows else "/usr/bin/python3"
            outcome = self.host.start(python, "-c", LOAD, self.file())
        return int(outcome.out) if outcome.status == 0 else None

    def listed(self):
        """The versions that `list` says are in use here."""
        versions = self.host.run("list", *self.words).json["versions"]
        return [
            version["cudnn"]
            for version in versions
            if any(self.host.same(use["path"], self.folder) for use in version["used_by"])
        ]

    def files(self):
        return as_restored(self.host, tree(self.folder))

    def moved(self):
        return replace(self, folder=self.folder.rename(self.folder.with_name("moved 别处")))

    def copied(self):
        return replace(self, folder=shutil.copytree(self.folder, self.folder.with_name("a copy"), symlinks=True))


def python(host, folder=None):
    environment = pythons.venv(host, folder)
    libraries = environment.site.relative_to(environment.folder) / "_cudnnctl/cudnn9"
    return Place(host, "python", environment.folder, str(libraries), None)


def program(host):
    folder = st.program(host, host.root / "my app", [st.cudnn_name(host.system, 9)], runpath="$ORIGIN").parent
    st.put(folder, st.cudnn(host.system, "9.1.0"))
    return Place(host, "program", folder, ".", 90100)


def toolkit(host):
    root, libraries = st.toolkit(host, "12.4", host.root / "cuda")
    st.put(root, st.release(host.system, "9.1.0", folders=(f"{libraries.name}/", "include/", "lib/x64/")))
    return Place(host, "toolkit", root, libraries.name, 90100)
