"""Times doctor and the start-up hook against their yardsticks, side by side, on a real PyTorch environment."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CACHE, PROGRAM, Words, milliseconds, prepare

# A namespace with no network, which env-doctor would otherwise use.
OFFLINE = ["unshare", "-rn"]


def peak_megabytes(words: Words) -> float:
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *words], capture_output=True, text=True)
    return int(done.stderr.split()[-1]) / 1024


def compare_with_others(environment: Path) -> None:
    doctor: Words = [PROGRAM, "doctor", environment]
    ours = milliseconds([*OFFLINE, *doctor], 30)
    print(f"doctor: {ours:.1f} ms, {peak_megabytes(doctor):.1f} MB at most (target: under 32)")
    active = {"PATH": f"{environment}/bin:{os.environ['PATH']}", "VIRTUAL_ENV": str(environment)}
    others: dict[str, Words] = {
        "env-doctor check": [environment / "bin/env-doctor", "check"],
        "torch.utils.collect_env": [environment / "bin/python", "-m", "torch.utils.collect_env"],
    }
    for name, words in others.items():
        theirs = milliseconds([*OFFLINE, *words], 3, active)
        print(f"{name}: {theirs:.0f} ms; doctor is {theirs / ours:.0f} times faster (target: 20)")


def crowded_time(environment: Path, scratch: Path, entries: int, packages: int) -> float:
    copy = scratch / f"env{entries}"
    subprocess.run(["cp", "-al", environment, copy], check=True)
    site = next(copy.glob("lib/python3*/site-packages"))
    for number in range(packages):
        (site / f"package{number}").mkdir()
        (site / f"package{number}-1.0.dist-info").mkdir()
    folders = [scratch / f"folder{number}" for number in range(entries)]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    path = ":".join(map(str, folders))
    return milliseconds([PROGRAM, "doctor", copy], 10, {"PATH": path, "LD_LIBRARY_PATH": path})


def measure_hook(environment: Path, scratch: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scratch / "venv"], check=True)
    start: Words = [scratch / "venv/bin/python", "-c", "pass"]
    before = milliseconds(start, 100)
    source = next(environment.glob("lib/python3*/site-packages/nvidia/cudnn"))
    install: Words = [PROGRAM, "install", source, "--yes", "--for", scratch / "venv"]
    subprocess.run(install, env={**os.environ, "CUDNNCTL_HOME": str(scratch / "home")}, check=True, capture_output=True)
    uncached = milliseconds(start, 100, {"PYTHONDONTWRITEBYTECODE": "1"}) - before
    cached = milliseconds(start, 100, {"PYTHONDONTWRITEBYTECODE": ""}) - before
    print(f"Python's start: {before:.1f} ms; a placement adds {cached:.1f} ms (target: under 5)")
    print(f"where Python may not cache byte code: {uncached:.1f} ms")


def main() -> None:
    environment = prepare(CACHE / "bench-environment", "torch==2.5.1", "numpy", "env-doctor")
    compare_with_others(environment)
    scratch = Path(tempfile.mkdtemp(dir=CACHE))
    try:
        usual, crowded = crowded_time(environment, scratch, 30, 200), crowded_time(environment, scratch, 300, 2000)
        print(f"30 search-path entries and 200 more packages: {usual:.1f} ms")
        print(f"ten times as many: {crowded:.1f} ms, {crowded / usual:.1f} times as long (target: at most 10)")
        measure_hook(environment, scratch)
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
