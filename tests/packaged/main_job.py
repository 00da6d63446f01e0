"""The main job on this very system, with only Python's own library: main_job.py PROGRAM [ARCHIVE]

ctest runs it on real Windows. With no archive of cuDNN 9, pip downloads a real one.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

WINDOWS = sys.platform == "win32"
FRONT = "cudnn64_9.dll" if WINDOWS else "libcudnn.so.9"


def cudnnctl(*words, status=0):
    done = subprocess.run([PROGRAM, *words, "--json"], capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == status, done
    return json.loads(done.stdout)


def loaded_version(python):
    code = f"import ctypes; print(ctypes.CDLL({FRONT!r}).cudnnGetVersion())"
    return int(subprocess.run([python, "-Bc", code], capture_output=True, stdin=subprocess.DEVNULL).stdout or 0)


def main(folder):
    os.environ["CUDNNCTL_HOME"] = str(folder / "home")
    if not sys.argv[2:]:
        download = ["download", "-q", "--no-deps", "-d", folder, "nvidia-cudnn-cu12==9.5.0.50"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    archive = sys.argv[2] if sys.argv[2:] else next(folder.glob("*.whl"))
    environment = folder / "用户/my project/.venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python = environment / ("Scripts/python.exe" if WINDOWS else "bin/python")
    before, earlier = sorted(environment.rglob("*")), loaded_version(python)

    assert cudnnctl("inspect", archive)["cudnn"].startswith("9.5")
    installed = cudnnctl("install", archive, "--for", environment, "--yes")
    assert [layer["status"] for layer in installed["layers"]] == ["passed", "passed"]
    assert loaded_version(python) == 90500
    assert cudnnctl("why", FRONT, environment)["path"] == installed["cudnn"]["path"]
    assert cudnnctl("list")["versions"][0]["used_by"]
    assert cudnnctl("explain", f"Could not locate {FRONT}", "--log-only")["causes"]
    assert subprocess.run([PROGRAM, "run", "--with", "9.5", "--", python, "-Bc", "raise SystemExit(7)"]).returncode == 7
    cudnnctl("remove", "9.5", "--yes", status=1)
    cudnnctl("undo", "--yes")
    assert (sorted(environment.rglob("*")), loaded_version(python)) == (before, earlier)
    assert not cudnnctl("list")["versions"]
    print("the main job passed")


if __name__ == "__main__":
    PROGRAM = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
