"""Times `install` beside the usual tools, and beside the least that its work could take on this computer."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import archives
from timing import CACHE, PROGRAM, Words

FLOOR = PROGRAM.parent / "tests/floor"
CORES = len(os.sched_getaffinity(0))


@dataclass
class Cost:
    seconds: float
    cpu: float
    disk_reads: int


def measure(words: Words) -> Cost:
    os.sync()
    start = time.perf_counter()
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"failed: {words}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_inblock * 512)


def side_by_side(work: Mapping[str, Words], scratch: Path, rounds: int) -> dict[str, Cost]:
    """Medians of rounds in which each takes its turn. All but "again" start from an empty folder."""
    costs: dict[str, list[Cost]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, words in work.items():
            if name != "again":
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
            costs[name].append(measure(words))
    return {
        name: Cost(statistics.median(run.seconds for run in runs), statistics.median(run.cpu for run in runs), 0)
        for name, runs in costs.items()
    }


def peak_memory(words: Words) -> float:
    """Through GNU time, since a child of this script would start with its peak. Mapped files count too."""
    done = subprocess.run(["/usr/bin/time", "-f%M", *words, "--no-verify"], capture_output=True, check=True)
    return int(done.stderr.split()[-1]) / 1000


def times_read(archive: Path, words: Words) -> float:
    with archive.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return measure([*words, "--no-verify"]).disk_reads / archive.stat().st_size


def compare_zip(archive: Path, scratch: Path, rounds: int) -> None:
    install: Words = [PROGRAM, "install", archive, "--yes"]
    print(f"{archive.name}, {archive.stat().st_size / 1e6:.0f} MB, on {CORES} cores")
    reads = times_read(archive, install)
    shutil.rmtree(scratch)
    memory = peak_memory(install)
    fast = 'openssl sha256 "$0" && bsdtar -xf "$0" -C "$1" && sync'
    taught = 'sha256sum "$0" && unzip -q "$0" -d "$1/a" && cp -r "$1/a" "$1/b" && sync'
    work: dict[str, Words] = {"install": install, "again": install, "openssl": ["openssl", "sha256", archive]}
    work["unchecked"] = [*install, "--no-verify"]
    work |= {"fast": ["sh", "-c", fast, archive, scratch], "taught": ["sh", "-c", taught, archive, scratch]}
    work |= {part: [FLOOR, part, archive] for part in ("hash", "largest", "inflate", "unpack")}
    work["write"] = [FLOOR, "write", archive, scratch / "file"]
    cost = side_by_side(work, scratch, rounds)
    shutil.rmtree(scratch)
    ours = cost["install"].seconds
    floors = {part: cost[part].seconds for part in ("hash", "largest", "write")}
    floors["CPU per core"] = sum(cost[part].cpu for part in ("hash", "unpack", "write")) / CORES
    bare = max(*list(floors.values())[:3], sum(cost[part].cpu for part in ("hash", "inflate", "write")) / CORES)
    print(f"  install: {ours:.2f} s, {memory:.0f} MB of memory (target: 64); a cold archive is read {reads:.2f} times")
    print(f"  openssl, bsdtar and sync: {cost['fast'].seconds / ours:.2f} times as long (target: 2)")
    print(f"  sha256sum, unzip, cp and sync: {cost['taught'].seconds / ours:.2f} times as long (target: 3.5)")
    print("  floor: " + ", ".join(f"{name} {seconds:.2f} s" for name, seconds in floors.items()))
    print(f"  install takes {ours / max(floors.values()):.2f} times the floor (target: 1.2),", end=" ")
    print(f"and {ours / bare:.2f} times a floor without each file's own SHA-256")
    print(f"  without the load check: {cost['unchecked'].seconds / max(floors.values()):.2f} times the floor")
    again = cost["again"].seconds
    print(f"  again: {again:.2f} s, {again / cost['openssl'].seconds:.2f} times openssl's hash (target: 1)")


def compare_threads(label: str, install: Words, scratch: Path) -> None:
    cost = side_by_side({"one": ["env", "CUDNNCTL_THREADS=1", *install], "all": install}, scratch, 3)
    shutil.rmtree(scratch)
    one, every = cost["one"].seconds, cost["all"].seconds
    print(f"{label}: {every:.2f} s; one thread takes {one / every:.2f} times as long")


def compare_under_wine(scratch: Path) -> None:
    os.environ |= {"WINEPREFIX": str(scratch.with_name("wine")), "WINEDEBUG": "-all", "CUDNNCTL_HOME": f"Z:{scratch}"}
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml="
    scratch.with_name("wine").mkdir()
    subprocess.run(["wineserver", "-p"], check=True)
    try:
        subprocess.run(["wine", "wineboot", "--init"], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        exe = PROGRAM.parents[1] / "windows/cudnnctl.exe"
        compare_threads(
            "under Wine", ["wine", exe, "install", f"Z:{archives.wheel('win_amd64')}", "--no-verify"], scratch
        )
    finally:
        subprocess.run(["wineserver", "-k"], check=False)


def main() -> None:
    real = archives.wheel("manylinux_2_27_x86_64")
    larger, blocks = archives.ten_times_larger(real), archives.multi_block_xz(real)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        scratch = Path(folder, "scratch")
        os.environ["CUDNNCTL_HOME"] = str(scratch)
        compare_zip(real, scratch, 7)
        compare_zip(larger, scratch, 1)
        install: Words = [PROGRAM, "install", blocks, "--yes"]
        compare_threads("multi-block tar.xz", install, scratch)
        print(f"  {peak_memory(install):.0f} MB of memory")
        compare_under_wine(scratch)


if __name__ == "__main__":
    main()
