"""Writes captures/ by running the released program. It is no test, but needs the tests' fixtures:

    CUDNNCTL_RELEASED=/a/checkout/of/3e623f3/after/dev/build pytest tests/released/capture.py

Run it to freeze more of that release, and never to make a failing test pass.
"""

import hashlib
import io
import json
import lzma
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from released import states
from released.recipes import RECIPES
from released.states import CAPTURES
from released.tours import TOURS, TYPES, take_tour
from support import pythons
from support.hosts import Linux, write
from support.scenarios import SCENARIOS

RELEASED = Path(os.environ["CUDNNCTL_RELEASED"])
LONGEST_INLINE_TEXT = 100


def as_released(host):
    build = RELEASED / "build" / host.system
    host.program = build / host.program.name
    host.program_with_faults = build / "tests" / host.program_with_faults.name
    return host


def layout(value, depth):
    """JSON with one line for each value at that depth."""
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        brackets, items = "[]", [layout(item, depth - 1) for item in value]
    else:
        brackets, items = "{}", [f"{layout(key, 0)}: {layout(item, depth - 1)}" for key, item in value.items()]
    return brackets[0] + ("\n" + ",\n".join(items)).replace("\n", "\n ") + "\n" + brackets[1]


def save(name, value, depth=2):
    write(CAPTURES / name, layout(value, depth) + "\n")


def content_name(content):
    return hashlib.sha256(content).hexdigest()[:12]


def keep_standin(content):
    states.standins()[content_name(content)] = content
    return content_name(content)


@pytest.fixture(scope="module")
def contents():
    """Afterwards, keeps only the texts and stand-ins that some state names."""
    yield
    named = "".join(path.read_text() for path in CAPTURES.glob("*/states/*.json"))
    for path in CAPTURES.glob("texts/*"):
        if path.name not in named:
            path.unlink()

    members = {name: data for name, data in states.standins().items() if name in named}
    with tarfile.open(CAPTURES / "standins.tar.xz", "w:xz") as archive:
        for name, data in sorted(members.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


class Reader:
    """The host's files, less those in `scaffold`, as the entries that states.Writer takes."""

    def __init__(self, host, scaffold):
        self.host = host
        self.paths = [
            path
            for path in sorted(host.root.rglob("*"))
            if path not in scaffold and not states.SCRATCH.intersection(path.relative_to(host.root).parts)
        ]
        self.files = [path for path in self.paths if path.is_file() and not path.is_symlink()]

    def name(self, path):
        return self.generalised(str(path.relative_to(self.host.root)))

    def generalised(self, text):
        root = self.host.native(self.host.root)
        text = text.replace(json.dumps(root)[1:-1], "@ROOT IN JSON@") if self.host.windows else text
        return re.sub(r"(?<=\.venv/lib/)python3\.\d+", "@PYTHON@", text.replace(root, "@ROOT@"))

    def text(self, path):
        """Wherever it is laid, each file has a new stamp, and one that names the root a new hash and size."""
        text = path.read_bytes().decode()
        for other in self.files:
            content, name = other.read_bytes(), self.name(other)
            text = text.replace(states.stamp(self.host, other), f"@stamp {name}@")
            if other.name == "manifest.json" or self.host.native(self.host.root).encode() in content:
                digest = hashlib.sha256(content).hexdigest()
                text = re.sub(rf'({digest}",\s+"size": )\d+', rf"\1@size {name}@", text)
                text = text.replace(digest, f"@sha256 {name}@")
        return self.generalised(text)

    def entry(self, path):
        if path.is_symlink():
            return ["link", self.generalised(os.readlink(path))]
        mode = f"{path.stat().st_mode & 0o7777:o}"
        if path.is_dir():
            return ["folder", mode]
        first = next(other for other in self.files if other.samefile(path))
        if first != path:
            return ["hard link", self.name(first)]
        if b"\0" in path.read_bytes():
            return ["binary", mode, keep_standin(path.read_bytes())]

        text = self.text(path)
        if len(text) <= LONGEST_INLINE_TEXT:
            return ["text", mode, text]
        name = f"{path.stem.strip('._')}-{content_name(text.encode())}.txt"
        write(CAPTURES / "texts" / name, text)
        return ["long text", mode, name]

    def entries(self):
        return {self.name(path): self.entry(path) for path in self.paths}


@pytest.mark.parametrize("name", RECIPES)
def test_state(request, host, mirror, contents, name):
    as_released(host)
    environment = pythons.venv(host) if name.startswith("hook") else None
    scaffold = set(host.root.rglob("*"))
    original_registry = {}

    def set_path(key, text):
        request.getfixturevalue("registry").set(key, "Path", text)
        original_registry[key] = text

    steps = RECIPES[name](host, mirror=mirror, environment=environment, set_path=set_path)
    target = next(steps)
    original_files = Reader(host, scaffold).entries()
    next(steps, None)

    reader = Reader(host, scaffold)
    files = reader.entries()
    registry = {key: ";".join(request.getfixturevalue("registry").entries(key)) for key in original_registry}
    history, versions = host.run("history").json["changes"], host.run("list").json["versions"]
    for change in history:
        del change["summary"], change["time"], change["backup_size"]
    for version in versions:
        del version["label"], version["active"]
    said = reader.generalised(json.dumps({"history": history, "versions": versions}, ensure_ascii=False))
    capture = {
        "has_venv": environment is not None,
        "target": target and reader.name(target),
        "original_files": original_files,
        "original_registry": original_registry,
        "files": files,
        "registry": {key: text.replace(host.native(host.root), "@ROOT@") for key, text in registry.items()},
        "said": json.loads(said),
    }
    save(f"{host.system}/states/{name}.json", capture)


@pytest.mark.parametrize(("name", "system"), [(name, system) for name in TOURS for system in TOURS[name][1]])
def test_tour(request, mirror, name, system):
    host = as_released(request.getfixturevalue(system))
    lines = []
    for typed, facts in take_tour(name, host, mirror).items():
        # A value implies its key and its type, and a type its key.
        said_twice = {fact.split(": ")[0] for fact in facts if ": " in fact and " = " not in fact}
        said_twice |= {f"{fact.split(' = ')[0]}: {kind}" for fact in facts if " = " in fact for kind in TYPES.values()}
        lines += [f"$ {typed}", *sorted(facts - said_twice - {": object"}), ""]
    write(CAPTURES / system / "results" / f"{name}.txt", "\n".join(lines))


def test_commands_and_flags(linux):
    """Every flag in the release's table is tried with every command, since --help hides some."""
    as_released(linux)
    table = (RELEASED / "cli/commands.c").read_text().split("const Flag flags[]")
    values = dict(re.findall(r'^    {"([\w-]+)", "?([^"]+?)"?, (?:"|NULL)', table[1], re.MULTILINE))
    commands = {}
    for command in re.findall(r'^    {"(\w+)"', table[0], re.MULTILINE):
        forms = []
        for flag, value in values.items():
            sample = value.split("|")[0] if re.match(r"[a-z][\w-]*\|", value) else "1"
            forms += [f"--{flag}", f"--{flag}={sample}"]
        forms += ["-y", "-v", "-h", "-o 1"]
        commands[command] = [form for form in forms if linux.text(command, *form.split(), "--help").status == 0]
    save("flags.json", commands, depth=1)


def test_codes_and_library():
    rows = (RELEASED / "data/causes.tsv").read_text().splitlines()
    save("finding-codes.json", sorted([row.split("\t")[0] for row in rows if not row.startswith("#")][1:]))

    listed = subprocess.check_output(
        ["nm", "-Dj", "--defined-only", RELEASED / "build/linux/libcudnnctl.so"], text=True
    )
    save("exports.json", listed.split())
    for name in ("include/cudnnctl.h", "examples/c/check_cudnn.c", "examples/python/check_cudnn.py"):
        write(CAPTURES / "library" / f"{Path(name).name}.txt", (RELEASED / name).read_bytes())


@pytest.fixture
def anonymous_linux(private_cache):
    """A snapshot lists the folders above its files, so this host's folder must not be named after anyone."""
    host = Linux(Path("/tmp/computer"), private_cache)
    yield host
    shutil.rmtree(host.root)


@pytest.mark.parametrize(
    ("system", "build"),
    [
        pytest.param(system, build, id=f"{system}-{build.__name__}")
        for system, _, build in dict.fromkeys(SCENARIOS.values())
    ],
)
def test_snapshot(request, system, build):
    host = as_released(request.getfixturevalue("anonymous_linux" if system == "linux" else system))
    target = [path for path in [build(host, True)] if path]
    host.run("snapshot", *target, "-o", "snapshot.json")
    outcome = host.run("doctor", "--from", "snapshot.json", status=None)
    assert outcome.codes() == host.run("doctor", *target, status=outcome.status).codes()

    name = f"{system}/snapshots/{build.__name__.replace('_', '-')}"
    write(CAPTURES / f"{name}.json.xz", lzma.compress((host.root / "snapshot.json").read_bytes()))
    findings = [{key: finding[key] for key in ("code", "severity", "paths")} for finding in outcome.json["findings"]]
    libraries = [
        {key: item[key] for key in ("name", "path", "version", "status")} for item in outcome.json["libraries"]
    ]
    save(f"{name}.expected.json", {"exit": outcome.status, "findings": findings, "libraries": libraries})
