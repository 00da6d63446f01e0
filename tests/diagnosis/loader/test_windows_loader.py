"""The Windows model against Wine's loader, on seeded random layouts."""

import ntpath
import random
import shutil
from collections import Counter

from support.hosts import write
from support.pe_writer import X86, pe_file
from support.places import BUILDS
from support.tracing import files_loaded, trace

NAMES = [f"t{i}.dll" for i in range(7)]
FOLDERS = ["app", "cwd", "path1", "path2", "added1", "added2", "preferred", "other"]
FLAGS = [0, 0, 0, 0x8, 0x200, 0x400, 0x800, 0x1000, 0x1000, 0xA00]
PATH_FLAGS = [0, 0x8, 0x8, 0x100, 0x1100, 0x1100, 0x900, 0x1000]
RULES = {
    "program folder",
    "DLL's folder",
    "SetDllDirectory",
    "added folder",
    "System32",
    "Windows folder",
    "current folder",
    "PATH",
    "full path",
}
ERRORS = {"not-found": ["126", "87"], "bad-file": ["193"], "import-failed": ["126"]}


def random_dll(rng, name):
    later = NAMES[NAMES.index(name) + 1 :]
    imports = {
        rng.choice([dll, dll.upper()]): ["t0f"] for dll in rng.sample(later, min(len(later), rng.choice([0, 1, 1, 2])))
    }
    imports |= {"api-ms-win-core-synch-l1-1-0.dll": ["SetEvent"]} if rng.random() < 0.1 else {}
    exports = {"t0f": f"{rng.choice(later)[:-4]}.t0f" if later and rng.random() < 0.1 else None}
    kind = rng.choices(["whole", "x86", "empty", "text", "no export"], [88, 5, 2, 2, 3])[0]
    if kind in ("empty", "text"):
        return b"" if kind == "empty" else b"<html>" * 100
    if kind == "x86":
        return pe_file(name, machine=X86)
    return pe_file(name, imports, {"other": None} if kind == "no export" else exports)


def make_layout(host, rng, root):
    folders = [root / name for name in FOLDERS] + [host.system32, host.drive / "windows/system", host.drive / "windows"]
    files = []
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        chance = 0.4 if folder.is_relative_to(root) else 0.2
        files += [write(folder / name, random_dll(rng, name)) for name in NAMES if rng.random() < chance]
    script = []
    for _ in range(rng.randint(2, 7)):
        verb = rng.choices(["name", "file", "add", "prefer", "path", "defaults"], [10, 5, 4, 1, 1, 1])[0]
        if verb == "name":
            script.append(f"load:{rng.choice(FLAGS):x}={rng.choice(NAMES).removesuffix(rng.choice(['', '', '.dll']))}")
        elif verb == "file":
            script.append(f"load:{rng.choice(PATH_FLAGS):x}={host.native(rng.choice(files))}")
        elif verb == "defaults":
            script.append(f"defaults:{rng.choice([0x1000, 0xC00]):x}=")
        else:
            script.append(f"{verb}={host.native(root / rng.choice(FOLDERS[2:]))}")
    return files, script


def steps(output):
    found = []
    for words in (line.split("\t") for line in output.splitlines()):
        if words[0] not in ("module", "unloaded"):
            found.append((words, {}))
        elif words[1].rpartition("\\")[2].lower() in NAMES:
            found[-1][1][words[1].lower()] = words[2] if words[0] == "module" else "unloaded"
    return found


def compare(real, predicted, seen):
    """Up to the point after which Wine and Windows are known to differ."""
    assert len(real) == len(predicted)
    for ((result, error), modules), ((outcome, cause, unbound), expected) in zip(real, predicted, strict=True):
        seen.update([outcome, cause, *expected.values()])
        # Wine binds a missing export or forwarder to a stub, and goes on where Windows fails.
        if unbound or "stubbed" in modules.values():
            assert unbound and ("stubbed" in modules.values() or result == "failed")
            return

        assert (result == "loaded", set(modules)) == (outcome == "loaded", set(expected))
        assert result == "loaded" or error in ERRORS[outcome]
        # After a failure Wine keeps the imports that did load, as was just compared; Windows unloads them.
        if "unloaded" in expected.values():
            return
        # With two modules of one name, Wine prefers the one that it touched last, and Windows the first.
        if len({path.rpartition("\\")[2] for path in modules}) < len(modules):
            return


def test_the_prediction_equals_wines_choice(windows, request):
    seen = Counter()
    for name in NAMES:
        for folder in ("system32", "system", "."):
            windows.borrow(windows.drive / "windows" / folder / name)
    for seed in range(1000 if request.config.getoption("--real") else 150):
        root = windows.root / "layout"
        files, script = make_layout(windows, random.Random(seed), root)
        program = write(root / "app/real.exe", (BUILDS["windows"] / "tests/real_loads.exe").read_bytes())
        windows.cwd, windows.search_path = root / "cwd", [root / "path1", root / "path2"]
        real = windows.start(program, *script).out
        predicted = windows.start(BUILDS["windows"] / "tests/predict_loads.exe", program, *script).out
        try:
            compare(steps(real), steps(predicted), seen)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {script}\n{steps(real)}\n{steps(predicted)}") from error
        for path in files:
            path.unlink()
        windows.cwd = windows.root
        shutil.rmtree(root)
    assert RULES | {"not-found", "bad-file", "import-failed", "missing-symbol"} <= set(seen)


def compare_with_trace(windows, seeds):
    for name in NAMES:
        for folder in ("system32", "system", "."):
            windows.borrow(windows.drive / "windows" / folder / name)
    for seed in seeds:
        root = windows.root / "layout"
        files, script = make_layout(windows, random.Random(seed), root)
        program = write(root / "app/real.exe", (BUILDS["windows"] / "tests/real_loads.exe").read_bytes())
        windows.cwd, windows.search_path = root / "cwd", [root / "path1", root / "path2"]
        seen = trace(windows, program, *script, status=None)

        lines = [line.split("\t") for line in seen.err.splitlines()]
        mapped = {words[1].lower() for words in lines if words[0] == "module"} - {windows.native(program).lower()}
        # Wine keeps the imports of a load that failed, and so they count as loaded.
        observed = {path.lower() for path in files_loaded(seen)}
        # Wine maps its ntdll.dll from where it is installed, and tells the program another path.
        assert sorted(ntpath.basename(path) for path in observed ^ mapped) in ([], ["ntdll.dll"] * 2), (seed, script)
        errors = {load["error"] for load in seen.json["observed"]["loads"] if "error" in load}
        assert errors == {int(words[1]) for words in lines if words[0] == "failed"}, (seed, script)

        for path in files:
            path.unlink()
        windows.cwd = windows.root
        shutil.rmtree(root)


def test_trace_sees_what_wine_maps(windows, request):
    # In 24, the import of an import fails. In 670, the target of a forwarded export does.
    # In 447, one name fails twice with different errors.
    seeds = range(1000) if request.config.getoption("--real") else [*range(11), 24, 447, 670]
    compare_with_trace(windows, seeds)
