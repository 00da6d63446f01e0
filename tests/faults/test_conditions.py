"""What happens on real computers while a change is being made, and after it."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from support import pythons
from support import standins as st
from support.archives import pack
from support.hosts import tree, write
from support.stores import store
from support.sweeps import Sweep

PIPE = subprocess.PIPE
# Opens a file as a scanner does, sharing nothing, for some seconds or until told.
SCANNER = """
import ctypes, sys, time
create = ctypes.windll.kernel32.CreateFileW
assert create(sys.argv[1], 0x80000000, 0, None, 3, 0, None) != -1
print("PID 0", flush=True)
time.sleep(float(sys.argv[2])) if sys.argv[2:] else input()
"""


@pytest.fixture
def app(host):
    folder = st.program(host, host.root / "app", [st.cudnn_name(host.system, 9)], runpath="$ORIGIN").parent
    return st.put(folder, st.cudnn(host.system, "9.1.0") | st.cuda_libraries(host.system, "12"))


def launch(host, *words):
    command = host.command(host.program, *words, "--json")
    return subprocess.Popen(command, env=host.variables(), cwd=host.cwd, stdout=PIPE, stdin=subprocess.DEVNULL)


def interrupt_midway(host, app):
    """Kills a `use` between two of its renames."""
    store(host, "9.5.0")
    sweep = Sweep(host, ["use", "9.5", "--for", app, "--no-verify"])
    renames = [number for number, call in enumerate(sweep.calls, 1) if call[0].startswith("rename")]
    sweep.strike("kill", renames[len(renames) // 2])
    return sweep


def test_doctor_names_an_interrupted_change_and_recover_settles_it(host, app):
    sweep = interrupt_midway(host, app)
    before = tree(host.root)
    finding = host.run("doctor", app, status=1).json["findings"][0]
    assert finding["code"] == "interrupted-change" and finding["fix"].startswith("cudnnctl recover")
    assert [change["id"] for change in host.run("recover", "--dry-run").json["unsettled"]] == ["2"]
    assert tree(host.root) == before
    assert "took back" in host.run("recover").json["notes"][0] and sweep.old_or_new("recovered") == "old"
    assert not host.run("doctor", app).codes("error") and not host.run("recover").json["changed"]


def test_a_change_that_is_being_made_is_not_called_interrupted(linux):
    app = st.program(linux, linux.root / "app", runpath="$ORIGIN").parent
    interrupt_midway(linux, app)
    with linux.hold("flock", linux.home, "sh", "-c", "echo PID 0; read x"):
        assert "interrupted-change" not in linux.run("doctor", app, status=None).codes()


def test_recovery_stops_at_a_file_that_was_changed_since(host, app):
    interrupt_midway(host, app)
    mine = write(app / st.cudnn_name(host.system, 9), "mine")
    assert "--keep-changed" in host.run("recover", status=1).error["hint"]
    host.run("recover", "--keep-changed")
    assert mine.read_text() == "mine" and not list(app.glob("*.cudnnctl-new"))


def test_an_interrupted_change_waits_for_a_target_that_was_moved(host, app):
    before = tree(app)
    interrupt_midway(host, app)
    app.rename(host.root / "moved")
    assert "--forget 2" in host.run("recover", status=1).json["notes"][0] and not app.exists()
    store(host, "8.9.4")
    (host.root / "moved").rename(app)
    host.run("recover")
    assert tree(app) == before


def test_an_interrupted_change_that_cannot_be_settled_can_be_given_up(host, app):
    interrupt_midway(host, app)
    for saved in host.home.glob("journal/000002/backup/*"):
        write(saved, "damaged")
    assert "--forget" in host.run("recover", status=1).error["hint"]
    host.run("history", "--forget", "2", "--yes")
    host.run("use", "9.5", "--for", app, "--yes")
    assert not list(app.glob("*.cudnnctl-new"))


def test_a_target_that_was_moved_is_undone_once_it_is_back(host, app):
    before = tree(app)
    store(host, "9.5.0")
    host.run("use", "9.5", "--for", app, "--yes")
    app.rename(host.root / "moved")
    host.refused("target-gone", "undo", "--yes")
    (host.root / "moved").rename(app)
    host.run("undo", "--yes")
    assert tree(app) == before


@pytest.mark.parametrize("damage", [b"", b"\0" * 300, b'{"format": 1, "state": "appl', b"[]", None])
def test_a_damaged_record_loses_no_saved_file_and_holds_up_nothing(host, app, damage):
    store(host, "9.5.0")
    host.run("use", "9.5", "--for", app, "--yes")
    record = host.home / "journal/000002/change.json"
    record.unlink() if damage is None else write(record, damage)
    saved = tree(record.parent / "backup")
    assert "journal-damaged" in host.run("doctor", app).codes("warning")
    host.refused("journal-damaged", "undo", "--yes")
    store(host, "8.9.4")
    assert saved and tree(record.parent / "backup") == saved


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_real_signal_stops_unpacking_and_leaves_nothing(linux, number):
    files = st.release("linux")
    files["lib/libcudnn_adv.so.9.5.0"] += bytes(100_000_000)
    path = pack(linux.root / "a.zip", files)
    before = tree(linux.root)
    with launch(linux, "install", path, "--yes") as child:
        while not any(linux.home.glob("staging/*/0")):
            assert child.poll() is None
        child.send_signal(number)
        assert json.load(child.stdout)["error"]["code"] == "interrupted"
    assert child.returncode == -number and tree(linux.root) == before


def test_ctrl_c_ends_a_stalled_download_and_the_next_run_goes_on(linux, mirror):
    mirror.serve(linux).cudnn("linux")
    mirror.faults = ["stall"]
    with launch(linux, "install", "9.40", "--accept-license") as child:
        while not any(path.stat().st_size for path in linux.home.glob("cache/*/*.part")):
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert json.load(child.stdout)["error"]["code"] == "interrupted"
    linux.run("install", "9.40")
    assert "Range" in mirror.requests[-1][1]


def test_eight_commands_at_once(host, app):
    before = tree(app)
    paths = [pack(host.root / f"{minor}.zip", st.release(host.system, f"9.{minor}.0")) for minor in (5, 7)]
    commands = [["install", path, "--for", app, "--yes", "--no-verify"] for path in paths * 2]
    commands += [["install", paths[0], "--yes", "--no-verify"], ["undo", "--yes"], ["remove", "9.7", "--yes"], ["list"]]
    children = [launch(host, *words) for words in commands]
    errors = {json.loads(child.communicate()[0]).get("error", {}).get("code") for child in children}
    assert errors <= {None, "nothing-to-undo", "not-stored", "in-use"}
    host.run("verify", app, "--up-to", "load")
    while host.run("undo", "--yes", status=None).status == 0:
        pass
    assert tree(app) == before and host.run("list").json["versions"] == []


def test_refused_commands_at_once_do_not_pull_the_home_away(host):
    good = pack(host.root / "a.zip", st.release(host.system))
    children = [launch(host, *(["undo"] if number % 4 else ["install", good, "--yes"])) for number in range(8)]
    errors = {json.loads(child.communicate()[0]).get("error", {}).get("code") for child in children}
    assert errors <= {None, "nothing-to-undo", "needs-confirmation"} and len(host.run("history").json["changes"]) == 1


def test_two_stores_with_one_target(host, app):
    homes = [host.root / "first", host.root / "second"]
    children = []
    for home in homes:
        host.set(CUDNNCTL_HOME=home)
        store(host, "9.5.0")
    for home in homes:
        host.set(CUDNNCTL_HOME=home)
        children.append(launch(host, "use", "9.5", "--for", app, "--yes", "--no-verify"))
    errors = {json.loads(child.communicate()[0]).get("error", {}).get("code") for child in children}
    assert errors <= {None, "changed-since"}
    assert host.run("verify", app, "--up-to", "load").json["cudnn"]["version"] == "9.5.0"


@pytest.fixture
def small_disk(host):
    """Three megabytes at host.root/disk, where this user may mount."""
    folder = host.root / "disk"
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=3m,nr_inodes=200,mode=755", "none", folder], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount")
    yield folder
    subprocess.run(["umount", "-l", folder], check=True)


def test_a_disk_that_fills_in_mid_change(host, app, small_disk):
    """Its names run out, which no check beforehand sees."""
    app = shutil.copytree(app, small_disk / "app", copy_function=shutil.copyfile if host.windows else shutil.copy2)
    store(host, "9.5.0")
    fillers = [write(small_disk / f"f{number}") for number in range(os.statvfs(small_disk).f_ffree - 4)]
    before = tree(app)
    assert host.run("use", "9.5", "--for", app, "--yes", status=1).error["code"] == "disk-full"
    assert tree(app) == before and len(host.run("history").json["changes"]) == 1
    for filler in fillers:
        filler.unlink()
    # The store is on another volume here.
    host.run("use", "9.5", "--for", app, "--yes")
    host.run("undo", "--yes")
    assert tree(app) == before


def test_a_read_only_volume(host, app, small_disk):
    app = shutil.copytree(app, small_disk / "app")
    store(host, "9.5.0")
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    host.refused("no-permission", "use", "9.5", "--for", app, "--yes")


@pytest.mark.parametrize("held", ["archive", "stored", "target"])
def test_a_scanner_that_lets_go_is_waited_for(windows, held):
    app = st.put(st.program(windows, windows.root / "app").parent, st.cudnn("windows", "9.1.0"))
    archive = store(windows, "9.5.0")
    path = {
        "archive": archive,
        "stored": next(windows.home.rglob("cudnn_ops64_9.dll")),
        "target": app / "cudnn64_9.dll",
    }
    with windows.hold(pythons.base_python(windows) / "python.exe", "-c", SCANNER, path[held], "1.2"):
        assert windows.run("install", archive, "--for", app, "--yes").json["changed"]


def test_a_scanner_that_does_not_let_go_changes_nothing(windows):
    app = st.put(st.program(windows, windows.root / "app").parent, st.cudnn("windows", "9.1.0"))
    store(windows, "9.5.0")
    with windows.hold(pythons.base_python(windows) / "python.exe", "-c", SCANNER, app / "cudnn_cnn64_9.dll"):
        windows.refused("file-in-use", "use", "9.5", "--for", app, "--yes")


def test_a_file_that_is_quarantined_afterwards(host, app):
    before = tree(app)
    archive = store(host, "9.5.0")
    host.run("use", "9.5", "--for", app, "--yes")
    for path in [*app.glob("*cudnn_cnn*"), *host.home.glob("store/*/*/*cudnn_cnn*9*")]:
        path.unlink()
    assert {"incomplete-cudnn", "antivirus-interference"} <= set(host.run("doctor", app, status=1).codes())
    assert host.run("list").json["versions"][0]["problem"]
    host.refused("store-damaged", "use", "9.5", "--for", app, "--yes")
    host.run("install", archive, "--for", app, "--yes")
    host.run("undo", "--yes")
    host.run("undo", "--yes")
    assert tree(app) == before


@pytest.mark.parametrize("keeps_time", [False, True])
def test_a_damaged_stored_file(host, keeps_time):
    archive = store(host, "9.5.0")
    env = pythons.venv(host)
    host.run("use", "9.5", "--for", env.folder, "--no-verify")
    placed = max(env.site.rglob("*cudnn_heuristic*"))
    stored = next(host.home.glob(f"store/*/*/{placed.name}"))
    original, status = stored.read_bytes(), stored.stat()
    stored.write_bytes(original[:-1] + b"\x01")
    if keeps_time:
        os.utime(stored, ns=(status.st_atime_ns, status.st_mtime_ns))
        host.run("verify", "--with", "9.5", status=1)
    assert placed.read_bytes() == original and host.run("list").json["versions"][0]["problem"]
    other = pythons.venv(host, host.root / "other")
    assert host.run("use", "9.5", "--for", other.folder, status=1).error["code"] == "store-damaged"
    host.run("install", archive, "--for", env.folder, "--yes")
    assert stored.read_bytes() == original and not host.run("list").json["versions"][0]["problem"]


def test_paths_over_260_characters(host):
    deep = host.root.joinpath(*["很深的 folder " + "x" * 40] * 6)
    host.set(CUDNNCTL_HOME=deep / "home")
    root, _ = st.toolkit(host, root=deep / "cuda")
    st.put(
        root, st.release(host.system, "9.1.0", folders=("bin/" if host.windows else "lib64/", "include/", "lib/x64/"))
    )
    before = tree(root)
    result = host.run("install", pack(deep / "a.zip", st.release(host.system)), "--toolkit", root, "--yes").json
    assert len(result["cudnn"]["path"]) > 260 and result["layers"][1]["status"] == "passed"
    host.run("undo", "--yes")
    assert tree(root) == before
