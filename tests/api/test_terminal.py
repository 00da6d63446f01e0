"""Questions, elevation, progress and colour, on a real pseudo-terminal."""

import os

from support import pythons, standins
from support.archives import pack
from support.hosts import tree, write
from support.terminals import converse


def test_install_recommends_a_place_and_shows_progress(linux):
    env = pythons.venv(linux)
    standins.toolkit(linux)
    linux.cwd = env.folder.parent
    path = pack(linux.root / "a.zip", standins.release("linux") | {"filler": os.urandom(2_000_000)})
    assert converse(linux, "n\n", "install", path)[0] == 1 and not linux.home.exists()
    status, screen = converse(linux, "y\n\n", "install", path)
    assert status == 0 and "(recommended)" in screen and "CUDA 12.4 toolkit" in screen and "% unpacking" in screen
    assert env.cudnn_version("libcudnn.so.9") == 90500


def test_several_toolkits_are_offered(linux):
    roots = [standins.toolkit(linux, version)[0] for version in ("12.1", "12.4")]
    assert (
        converse(
            linux, "7\n2\ny\n", "install", pack(linux.root / "a.zip", standins.release("linux")), "--toolkit", "auto"
        )[0]
        == 0
    )
    assert [(root / "include/cudnn.h").exists() for root in roots] == [False, True]


def test_only_the_placing_step_is_elevated_and_so_is_its_undo(linux):
    root, libraries = standins.toolkit(linux, root=linux.root / "cuda")
    libraries.chmod(0o555)
    before = tree(root)
    # This sudo grants its rights by opening the folder for as long as the command runs.
    script = f'#!/bin/sh\necho "$2" >>{linux.root}/elevated\n'
    script += f'chmod u+w {libraries}\n"$@"\nstatus=$?\nchmod u-w {libraries}\nexit $status\n'
    write(linux.root / "tools/sudo", script).chmod(0o755)
    linux.env["PATH"] = f"{linux.root}/tools:{linux.env['PATH']}"
    status, screen = converse(
        linux, "y\ny\n", "install", pack(linux.root / "a.zip", standins.release("linux")), "--toolkit", root
    )
    assert status == 0 and "sudo " in screen and "--for" in screen and "load  passed" in screen
    assert [change["id"] for change in linux.run("history").json["changes"]] == ["1", "m1"]
    assert "undo m1" in linux.refused("no-permission", "undo", "--yes")["hint"]
    assert converse(linux, "y\n", "undo")[0] == 0
    assert tree(root) == before and (linux.root / "elevated").read_text().split() == ["use", "undo"]


def test_the_printed_command_works_under_wine(windows):
    root, libraries = standins.toolkit(windows, root=windows.root / "my cuda")
    windows.run("install", pack(windows.root / "a.zip", standins.release("windows")), "--yes")
    libraries.chmod(0o555)
    command = windows.run("use", "9.5", "--toolkit", root, status=1).json["elevated_command"]
    libraries.chmod(0o755)
    assert windows.start("cmd", "/c", write(windows.root / "elevated.bat", command + "\r\n")).status == 0
    assert windows.run("list").json["versions"][0]["used_by"][0]["change"] == "m1"
    # Wine grants "runas" without asking, which still runs the whole call.
    status, screen = converse(windows, "", "undo", "--yes")
    assert status == 0, screen
    assert not list(libraries.glob("cudnn*"))


def test_colour_only_where_it_is_wanted(linux):
    assert "\x1b[" in converse(linux, "", "doctor")[1]
    assert "\x1b[" not in linux.text("doctor").out
    linux.set(NO_COLOR="1")
    assert "\x1b[" not in converse(linux, "", "doctor")[1]
