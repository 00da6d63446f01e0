"""data/measured.tsv against the real DLLs, read by another parser, and cudnnctl against both."""

import csv
import re
import struct

import pefile
import pytest
from support import downloads, pythons
from support.places import ROOT

LINES = [line for line in (ROOT / "data/measured.tsv").read_text().splitlines() if not line.startswith("#")]
ROWS = {(row["cudnn"], row["cuda"]): row for row in csv.DictReader(LINES, delimiter="\t")}
LIGHT = {("8.9.4.25", "12"), ("9.5.0.50", "12")}
WINDOWS_OWN = re.compile(r"cudnn|kernel32|ntdll|user32|ole32|shell32|advapi32", re.IGNORECASE)


def read(path):
    file = pefile.PE(path, fast_load=True, max_symbol_exports=1 << 20)
    file.parse_data_directories(directories=[0, 1, 2])
    fixed = getattr(file, "VS_FIXEDFILEINFO", [None])[0]
    resource = fixed and ".".join(
        str(half) for word in (fixed.FileVersionMS, fixed.FileVersionLS) for half in divmod(word, 65536)
    )
    marks = [
        item.address
        for item in file.DIRECTORY_ENTRY_EXPORT.symbols
        if re.fullmatch(rb"cudnn_\w+_version", item.name or b"")
    ]
    mark = marks and ".".join(map(str, struct.unpack("3B", file.get_data(marks[0], 3))[::-1]))
    return resource, mark, [entry.dll.decode() for entry in file.DIRECTORY_ENTRY_IMPORT]


@pytest.mark.parametrize(
    "key",
    [
        pytest.param(key, marks=() if key in LIGHT else pytest.mark.heavy, id="-".join(key))
        for key, row in ROWS.items()
        if row["marked"]
    ],
)
def test_a_whole_release(linux, key):
    row = ROWS[key]
    folder = downloads.unpacked("windows", f"nvidia-cudnn-cu{row['cuda']}", row["cudnn"]) / "nvidia/cudnn/bin"
    paths = {path.name.split("64_")[0].removeprefix("cudnn_"): path for path in folder.glob("*.dll")}
    facts = {part: read(path) for part, path in sorted(paths.items())}
    assert facts["cudnn"][0] == row["resource"]
    assert (",".join(part for part, fact in facts.items() if not fact[0]) or "none") == row["no_resource"]
    assert (
        ",".join(part for part, fact in facts.items() if fact[1] and row["cudnn"].startswith(fact[1])) == row["marked"]
    )
    assert (
        ",".join({name for fact in facts.values() for name in fact[2] if not WINDOWS_OWN.match(name)}) or "none"
    ) == row["imports"]
    assert row["cublas"].encode() in paths.get("adv", paths.get("ops_infer")).read_bytes()
    assert (b"incorrect header check" in paths.get("graph", paths.get("cnn_infer")).read_bytes()) == (
        row["zlib"] == "built-in"
    )
    report = linux.run("inspect", folder).json
    assert (report["cudnn"], report["cuda"], report["cuda_basis"], report["complete"]) == (*key, "contents", True)


@pytest.mark.parametrize(("key", "wheel"), [(("8.1.1", "11"), "3.24.0"), (("8.8.0", "12"), "4.4.0")])
def test_old_version_resources_say_nothing_of_the_release(linux, key, wheel):
    folder = downloads.unpacked("windows", "ctranslate2", wheel) / "ctranslate2"
    assert read(folder / "cudnn64_8.dll")[0] == ROWS[key]["resource"]
    assert linux.run("inspect", folder, status=1).json["cudnn"] == "8"


@pytest.mark.parametrize("key", sorted(LIGHT))
def test_parts_are_opened_by_bare_name_without_flags(windows, key):
    folder = downloads.unpacked("windows", "nvidia-cudnn-cu12", key[0]) / "nvidia/cudnn/bin"
    windows.store_value(
        r"HKCU\Software\Wine\Debug", "RelayInclude", "KERNEL32.LoadLibraryA;KERNEL32.LoadLibraryExA", "REG_SZ"
    )
    python = pythons.base_python(windows) / "python.exe"
    windows.set(WINEDEBUG="-all,+relay")
    front = windows.native(folder / f"cudnn64_{key[0][0]}.dll")
    outcome = windows.start(python, "-c", f"import ctypes; ctypes.CDLL({front!r}).cudnnGetVersion()")
    windows.set(WINEDEBUG="-all")
    assert ROWS[key]["opens_parts"] == "LoadLibraryA(name)"
    assert re.search(r'LoadLibraryA\(\w+ "cudnn_(graph|ops_infer)64_\d.dll"\)', outcome.err)
    assert outcome.status != 0 and "Could not locate" in outcome.out + outcome.err
