"""An administrator's run relies on nothing that others can write, and cudnnctl.exe on no DLL near it."""

import json
import os
import shlex
import shutil
import sys

import pytest
from support import standins as st
from support.archives import pack
from support.hosts import tree, write
from support.places import BUILDS
from support.stores import store
from support.sweeps import Sweep
from support.terminals import agree, fake_sudo

SOMEONE_ELSE = 12345
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files away")
TATTLER = """#include <stdio.h>
#include <windows.h>
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *unused) { fclose(fopen(getenv("TATTLE"), "w")); return TRUE; }
"""
# The program does not ask when it prints JSON, so only the library can both elevate and give that.
AGREEING_CALLER = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.cudnnctl_request_new.restype = library.cudnnctl_use.restype = ctypes.c_void_p
library.cudnnctl_result_json.restype = ctypes.c_char_p
request = ctypes.c_void_p(library.cudnnctl_request_new())
for name, value in zip(["helper", "argument", "toolkit"], sys.argv[2:]):
    library.cudnnctl_set(request, name.encode(), value.encode())
agree = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda user, question: 0)
library.cudnnctl_set_callbacks(request, None, agree, None)
print(library.cudnnctl_result_json(ctypes.c_void_p(library.cudnnctl_use(request))).decode())
"""


@pytest.fixture
def admin(host):
    if not host.windows and os.geteuid() != 0 and not host.mounts:
        pytest.skip("needs root, or a user namespace")
    return host


@pytest.mark.parametrize("part", ["", "journal", "journal/000002", "journal/000002/change.json"])
@pytest.mark.parametrize("state", ["applied", "applying"])
def test_a_journal_that_others_can_write_is_not_acted_on(admin, part, state):
    store(admin, "9.5.0")
    admin.run("use", "9.5", "--for", st.program(admin, admin.root / "app"), "--no-verify")
    record = admin.home / "journal/000002/change.json"
    write(record, json.dumps(json.loads(record.read_text()) | {"state": state}))
    (admin.home / part).chmod(0o777)
    admin.refused("unsafe-journal", "undo", "--yes")


@needs_root
@pytest.mark.parametrize("part", ["", "store", "store/*", "store/*/manifest.json"])
def test_another_users_store_is_not_placed_or_run(host, part):
    store(host, "9.5.0")
    app = st.program(host, host.root / "app")
    os.chown(next(host.home.glob(part)) if part else host.home, SOMEONE_ELSE, SOMEONE_ELSE)
    host.refused("unsafe-journal", "use", "9.5", "--for", app, "--yes")
    if part:
        assert "cannot be trusted" in host.text("run", "--with", "9.5", "--", app).err
        host.refused("unsafe-journal", "verify", "--with", "9.5")


def test_a_planted_machine_home_is_refused(admin):
    store(admin, "9.5.0")
    (admin.root / "machine-home").mkdir(mode=0o777)
    (admin.root / "machine-home").chmod(0o777)
    admin.refused("unsafe-journal", "use", "9.5", "--machine", "--yes")


@pytest.fixture
def offered(linux):
    """A toolkit, and the words of the elevated step that was offered for it."""
    root, libraries = st.toolkit(linux, root=linux.root / "cuda")
    store(linux, "9.5.0")
    libraries.chmod(0o555)
    words = shlex.split(linux.run("use", "9.5", "--toolkit", root, status=1).json["elevated_command"])[2:]
    libraries.chmod(0o755)
    return root, words


@needs_root
def test_the_elevated_step_takes_the_users_release_and_leaves_only_roots_files(linux, offered):
    root, words = offered
    for path in [linux.home, *linux.home.rglob("*")]:
        os.lchown(path, SOMEONE_ELSE, SOMEONE_ELSE)
    linux.setup.append("umask 0")
    linux.run(*words)
    for path in [*root.rglob("*cudnn*"), *(linux.root / "machine-home").rglob("*")]:
        status = path.stat()
        assert (status.st_uid, status.st_mode & 0o026) == (0, 0o004) and (path.is_dir() or status.st_nlink == 1), path


@pytest.mark.parametrize("trick", ["manifest", "content", "link", "path"])
def test_the_elevated_step_places_only_what_was_offered(linux, offered, trick):
    root, words = offered
    manifest = next(linux.home.glob("store/*/manifest.json"))
    header, record = manifest.parent / "include/cudnn.h", json.loads(manifest.read_text())
    entry = next(item for item in record["files"] if item["path"] == "include/cudnn.h")
    if trick == "link":
        header.rename(linux.root / "secret")
        header.symlink_to(linux.root / "secret")
    elif trick == "path":
        entry["path"] = "include/../../../../secret/cudnn.h"
    else:
        write(header, b"x" * entry["size"])
        entry["sha256"] = tree(header.parent)["cudnn.h"][0] if trick == "manifest" else entry["sha256"]
    write(manifest, json.dumps(record))
    before = tree(root)
    assert linux.run(*words, status=1).error["code"] == "store-damaged" and tree(root) == before


def closed_toolkit(host):
    root, libraries = st.toolkit(host, root=host.root / "cuda")
    store(host, "9.5.0")
    libraries.chmod(0o555)
    return root


@pytest.mark.parametrize(("language", "cause"), [("en", "permission denied"), ("zh", "无法")])
def test_the_elevated_steps_error_is_shown(host, language, cause):
    fake_sudo(host, 'exec "$@"')
    status, screen = agree(host, "use", "9.5", "--toolkit", closed_toolkit(host), "--lang", language)
    failure = screen[screen.index("no-permission") :]
    assert status == 1 and cause in failure and "CUDNNCTL_HOME" in failure, screen


@pytest.mark.parametrize("sudo", ['exec "$@"', "echo not JSON; exit 7"], ids=["runs", "refuses"])
def test_the_elevated_steps_error_is_in_the_result(linux, sudo):
    fake_sudo(linux, sudo)
    words = [BUILDS["linux"] / "libcudnnctl.so", linux.program, "9.5", closed_toolkit(linux)]
    result = linux.start(sys.executable, "-c", AGREEING_CALLER, *words).json
    error = result["error"]
    assert error["code"] == "elevation-failed"
    if "exit" in sudo:
        assert "status 7" in error["message"] and result["elevated_command"] in error["hint"]
    else:
        cause = result["elevated_error"]
        assert cause["code"] == "no-permission" and cause["message"] in error["message"]
        assert cause["hint"] == error["hint"]


def test_the_elevated_step_reports_to_no_file(windows):
    victim = write(windows.root / "victim-out", "mine")
    path = windows.native(windows.root / "victim")
    for name in (path, f"\\..\\..\\{path}"):
        assert windows.run("recover", "--report-to", name).json["unsettled"] == []
    assert victim.read_text() == "mine"


@pytest.mark.parametrize("command", ["use", "install"])
def test_what_root_installs_for_everyone_is_readable_whatever_the_umask(isolated, command):
    isolated.mounts["/etc/ld.so.conf.d"] = write(isolated.root / "conf/other.conf").parent
    isolated.mounts["/sbin/ldconfig"] = "/bin/true"
    isolated.set(CUDNNCTL_MACHINE_HOME=isolated.root / "var/lib/cudnnctl")
    isolated.setup.append("umask 077")
    archive = store(isolated, "9.5.0")
    isolated.run(command, "9.5" if command == "use" else archive, "--machine", "--yes")
    made = [isolated.root / "var", *(isolated.root / "var").rglob("*"), *(isolated.root / "conf").glob("*cudnn*")]
    assert {"change.json", "manifest.json", "libcudnn.so.9", "00-cudnnctl-cudnn9.conf"} <= {path.name for path in made}
    for path in made:
        needed = 0o055 if path.is_dir() else 0o044
        assert path.stat().st_mode & needed == needed, path


@pytest.mark.parametrize("mode", [0o600, 0o644, 0o775], ids=oct)
def test_a_profile_keeps_its_mode_whatever_the_umask(isolated, mode):
    profile = write(isolated.root / "user/.bashrc", "echo mine\n")
    profile.chmod(mode)
    store(isolated, "9.5.0")
    isolated.setup.append("umask 077")
    isolated.run("use", "9.5", "--user", "--yes")
    assert "cudnn" in profile.read_text() and profile.stat().st_mode & 0o777 == mode
    isolated.run("undo", "--yes")
    assert profile.read_text() == "echo mine\n" and profile.stat().st_mode & 0o777 == mode


def test_the_machines_path_never_leads_to_a_folder_that_users_can_write(admin):
    root, _ = st.toolkit(admin, "12.4")
    root.chmod(0o777)
    if not admin.windows:
        admin.mounts["/etc/ld.so.conf.d"] = write(admin.root / "conf/other.conf").parent
    admin.refused("unsafe-folder", "use", "cuda@12.4", "--machine", "--yes")


def test_an_administrators_terminal_records_a_closed_folder_in_the_machines_journal(admin):
    root, _ = st.toolkit(admin, root=admin.root / "cuda")
    admin.set(FAULT_USERS_OWN=admin.home)
    before = tree(root)
    sweep = Sweep(admin, ["install", pack(admin.root / "a.zip", st.release(admin.system)), "--toolkit", root])
    assert [change["id"] for change in admin.run("history").json["changes"]] == ["1", "m1"]
    assert sweep.run(["undo", "--yes"]).status == 0 and tree(root) == before


def test_no_dll_is_loaded_from_beside_the_exe_or_the_current_folder(windows, mirror):
    names = "bcrypt cryptbase cryptsp crypt32 dnsapi iphlpapi jsproxy ntmarta nvcuda nvml rstrtmgr secur32"
    names += " shell32 sspicli user32 userenv version winhttp ws2_32 zlibwapi cublasLt64_12"
    planted = [*(f"{name}.dll" for name in names.split()), *st.cudnn("windows")]
    tattler = st.shared("windows", "any.dll", TATTLER)
    for folder in ("Downloads", "current"):
        st.put(windows.root / folder, dict.fromkeys(planted, tattler))
    windows.program = shutil.copy(windows.program, windows.root / "Downloads/cudnnctl.exe")
    windows.cwd = windows.root / "current"
    windows.set(TATTLE=windows.root / "loaded")
    mirror.serve(windows).cudnn("windows")
    st.driver(windows)
    assert windows.run("install", "9.40", "--accept-license").json["layers"][1]["status"] == "passed"
    assert windows.run("doctor", st.program(windows, windows.root / "app"), status=None).json["driver"]["version"]
    windows.run("use", "9.40", "--user", "--yes")
    windows.run("undo", "--yes")
    assert not (windows.root / "loaded").exists() and not list((windows.root / "temp").iterdir())
    windows.start("rundll32", windows.root / "current/nvml.dll,x")
    assert (windows.root / "loaded").exists()
