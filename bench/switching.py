"""Times switching an environment between stored releases of real cuDNN against copying one, and what `run` adds."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import CACHE, PROGRAM, Words, milliseconds

VERSIONS = ["9.1.0.70", "9.5.0.50"]
ROUNDS = 6


def once(words: Words) -> float:
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def store(version: str) -> None:
    download = ["download", "-q", "--no-deps", "-d", str(CACHE / "wheels"), f"nvidia-cudnn-cu12=={version}"]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    once([PROGRAM, "install", next(CACHE.glob(f"wheels/nvidia_cudnn_cu12-{version}-*linux*.whl")), "--no-verify"])


def measure_switching(scratch: Path) -> None:
    source = next(scratch.glob(f"home/store/cudnn-{VERSIONS[-1]}-*/lib"))
    size = sum(path.lstat().st_size for path in source.iterdir()) / 1e6
    copies = []
    for _ in range(ROUNDS):
        copies.append(once(["sh", "-c", 'cp -r "$0" "$1" && sync', source, scratch / "copy"]))
        shutil.rmtree(scratch / "copy")
        os.sync()
    copying = statistics.median(copies)
    print(f"cp -r and sync of {size:.0f} MB: {copying:.0f} ms")
    first, again = [], []
    for number in range(ROUNDS):
        environment = scratch / f"venv{number}"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        times = [once([PROGRAM, "use", version, "--for", environment, "--yes"]) for version in VERSIONS * 2]
        first.append(times[1])
        again.append(times[3])
    for name, times in {"for the first time, with the load check": first, "back to it": again}.items():
        switching = statistics.median(times)
        print(f"use --for, {name}: {switching:.0f} ms, {copying / switching:.1f} times faster (target: 10)")


def main() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        os.environ["CUDNNCTL_HOME"] = f"{folder}/home"
        for version in VERSIONS:
            store(version)
        measure_switching(Path(folder))
        python: Words = [f"{folder}/venv0/bin/python", "-S", "-c", "pass"]
        added = milliseconds([PROGRAM, "run", "--with", VERSIONS[0], "--", *python], 200) - milliseconds(python, 200)
        print(f"run adds {added:.1f} ms (target: under 10)")


if __name__ == "__main__":
    main()
