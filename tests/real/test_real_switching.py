"""Several real releases in one store: running side by side, and built against."""

import subprocess

import pytest
from support import builds, downloads, nvidia, pythons, standins
from support.hosts import write

RELEASES = {"8.9.4.25": 8904, "9.1.0.70": 90100, "9.5.0.50": 90500}
HOLD = "import ctypes; print(ctypes.CDLL({!r}).cudnnGetVersion(), flush=True); input()"


@pytest.mark.heavy
def test_three_projects_at_once_each_load_their_own(host):
    python = pythons.venv(host).python
    children = []
    for version in RELEASES:
        host.cwd = write(
            host.root / version / "train.py", HOLD.format(standins.cudnn_name(host.system, int(version[0])))
        ).parent
        host.run("install", downloads.wheel(host.system, "nvidia-cudnn-cu12", version), "--no-verify")
        host.run("use", version)
        words = host.command(host.program, "run", "--", python, "train.py")
        pipe = subprocess.PIPE
        children.append(
            subprocess.Popen(words, env=host.variables(), cwd=host.cwd, stdin=pipe, stdout=pipe, stderr=pipe)
        )
    assert [int(child.stdout.readline()) for child in children] == list(RELEASES.values())
    assert all(child.poll() is None for child in children)
    assert [(child.communicate(b"\n"), child.returncode)[1] for child in children] == [0, 0, 0]


@pytest.mark.heavy
def test_projects_build_and_run_against_a_stored_release(linux):
    root = standins.toolkit(linux, "11.3")[0]
    for option in nvidia.include_options()[1:]:
        downloads.linked_copy(option.removeprefix("-isystem"), root / "include")
    linux.set(CUDA_PATH=root)
    linux.run("install", downloads.conda("cudnn-8.2.1.32", "--no-deps", "cudnn=8.2.1.32"), "--yes", "--no-verify")
    assert builds.with_cmake(linux, "--with", "8.2") == builds.with_pkg_config(linux, "--with", "8.2") == 8201
    layers = linux.run("verify", "--with", "8.2", "--up-to", "files", "--link").json["layers"]
    assert "the headers are 8.2.1 and the library is 8.2.1" in layers[-1]["message"]
