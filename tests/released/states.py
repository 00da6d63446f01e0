"""What release 0.1.0 left on a computer, laid onto a test's host: `state = lay(request, host, "toolkit")`.

A capture maps each path to an entry: ["folder", MODE], ["link", TARGET], ["hard link", PATH], or [KIND, MODE, CONTENT].
CONTENT is the text itself for "text", a file in texts/ for "long text", and a member of standins.tar.xz for "binary".
What depends on where a state is laid is a placeholder: @ROOT@, @PYTHON@, @sha256 PATH@, @size PATH@ and @stamp PATH@.
"""

import functools
import hashlib
import json
import os
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import pythons
from support.hosts import tree, write

CAPTURES = Path(__file__).parent / "captures"
NAMES = sorted(path.stem for path in CAPTURES.glob("linux/states/*.json"))
OWN_FOLDERS = ("home", "machine-home")
# What Python, ldconfig and the tests themselves write.
SCRATCH = {"temp", "archives", "__pycache__", "ld.so.cache", "registry.json"}
PLACEHOLDER = re.compile(r"@(ROOT IN JSON|ROOT|PYTHON|sha256|size|stamp)(?: ([^@\n]+))?@")
WINDOWS_EPOCH = 116444736000000000


@dataclass
class State:
    name: str
    target: Path | None  # the environment, program's folder, toolkit or project that was changed
    environment: pythons.Environment | None
    original_files: dict  # user_files(host) before the release first ran
    original_registry: dict  # {key: the Path value's text}, likewise
    history: list  # what the release's `history` said, less its sentences
    versions: list  # and its `list`


def user_files(host):
    """Everything outside cudnnctl's own folders, less the scratch files."""
    return {
        path: state
        for path, state in tree(host.root).items()
        if path.split("/")[0] not in OWN_FOLDERS and not SCRATCH.intersection(path.split("/"))
    }


def holds(today, released):
    """Whether `today` is `released`, or has only gained keys and items."""
    if isinstance(released, dict):
        return isinstance(today, dict) and all(key in today and holds(today[key], released[key]) for key in released)
    if isinstance(released, list):
        return isinstance(today, list) and all(any(holds(mine, item) for mine in today) for item in released)
    return today == released


def stamp(host, path):
    """As a manifest has it. On Windows the volume's serial number goes before this."""
    info = path.stat()
    if host.windows:
        return f"{info.st_ino:09x}-{info.st_size:09x}-{info.st_mtime_ns // 100 + WINDOWS_EPOCH:09x}"
    seconds, nanoseconds = divmod(info.st_mtime_ns, 10**9)
    return f"{info.st_dev:x}-{info.st_ino:x}-{info.st_size:x}-{seconds:x}.{nanoseconds:x}"


def use_own_etc(host):
    """So that --machine, on Linux, changes only the test's folder."""
    if not host.mounts:
        pytest.skip("needs a mount namespace")
    host.mounts = {"/usr/local": host.toolkits, "/etc": host.root / "etc", "/var/cache/ldconfig": host.root / "temp"}


@functools.cache
def standins():
    with tarfile.open(CAPTURES / "standins.tar.xz") as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


class Writer:
    def __init__(self, host, environment, entries):
        self.host, self.environment, self.entries = host, environment, entries
        self.written = set()

    def fill(self, text):
        return PLACEHOLDER.sub(lambda match: self.value(*match.groups()), text)

    def value(self, kind, name):
        root = self.host.native(self.host.root)
        match kind:
            case "ROOT":
                return root
            case "ROOT IN JSON":
                return json.dumps(root, ensure_ascii=False)[1:-1]
            case "PYTHON":
                return self.environment.site.parent.name
            case "sha256":
                return hashlib.sha256(self.write(name).read_bytes()).hexdigest()
            case "size":
                return str(self.write(name).stat().st_size)
            case "stamp":
                return stamp(self.host, self.write(name))

    def content(self, kind, content):
        if kind == "binary":
            return standins()[content]
        if kind == "long text":
            content = (CAPTURES / "texts" / content).read_bytes().decode()
        return self.fill(content)

    def write(self, name):
        """Writes the entry, and first those that its placeholders name."""
        path = self.host.root / self.fill(name)
        if name in self.written:
            return path
        self.written.add(name)

        path.parent.mkdir(parents=True, exist_ok=True)
        match self.entries[name]:
            case ["folder", _]:
                path.mkdir(exist_ok=True)
            case ["link", target]:
                path.symlink_to(self.fill(target))
            case ["hard link", other]:
                os.link(self.write(other), path)
            case [kind, mode, content]:
                write(path, self.content(kind, content)).chmod(int(mode, 8))
        return path

    def write_all(self):
        paths = {name: self.write(name) for name in self.entries}
        for name, entry in self.entries.items():
            if entry[0] == "folder":
                paths[name].chmod(int(entry[1], 8))

    def remove_all(self):
        for name in sorted(self.entries, reverse=True):
            path = self.host.root / self.fill(name)
            if self.entries[name][0] == "folder":
                path.rmdir()
            else:
                path.unlink()


def lay(request, host, name):
    """Lays one of NAMES onto a fresh host. `request` is pytest's, for putting the registry back afterwards."""
    capture = json.loads((CAPTURES / host.system / "states" / f"{name}.json").read_text())
    environment = pythons.venv(host) if capture["has_venv"] else None

    original = Writer(host, environment, capture["original_files"])
    original.write_all()
    original_files = user_files(host)
    original.remove_all()

    writer = Writer(host, environment, capture["files"])
    writer.write_all()
    for key, text in capture["registry"].items():
        request.getfixturevalue("registry").set(key, "Path", writer.fill(text))
    if "etc" in capture["files"]:
        use_own_etc(host)
        assert host.start("ldconfig", "-X").status == 0

    target = host.root / capture["target"] if capture["target"] else None
    said = json.loads(writer.fill(json.dumps(capture["said"], ensure_ascii=False)))
    return State(name, target, environment, original_files, capture["original_registry"], **said)
