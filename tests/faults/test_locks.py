"""Commands take turns, and none waits for itself."""

import contextlib
import json
import subprocess
import sys

import pytest
from support import pythons
from support import standins as st
from support.hosts import tree, write
from support.stores import store
from support.sweeps import Sweep, with_faults
from support.terminals import ESCAPES, converse, fake_sudo, on_terminal

# Far less than the five minutes that a lock is waited for.
PATIENCE = 100
# How the first release locks a folder. Prints "PID number" if it has.
FIRST_RELEASES_LOCK = {
    "linux": "import fcntl; fcntl.flock(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)",
    "windows": "import ctypes; name = sys.argv[1] + '/.cudnnctl-lock'; "
    "assert ctypes.windll.kernel32.CreateFileW(name, 0x40000000, 0, None, 4, 0x04000100, None) != -1",
}


def use_in(host, root):
    return ["use", "9", "--toolkit", root, "--no-verify"]


def kill_midway(host, root):
    sweep = Sweep(host, use_in(host, root))
    renames = [number for number, call in enumerate(sweep.calls, 1) if call[0].startswith("rename")]
    sweep.strike("kill", renames[len(renames) // 2])
    return sweep


def promptly(host, *words):
    outcome = host.start(host.program, *words, "--yes", "--json", timeout=PATIENCE)
    assert outcome.status == 0 and not outcome.err, outcome
    return outcome.json


def test_a_killed_command_is_simply_run_again(host):
    root, _ = st.toolkit(host, root=host.root / "cuda")
    store(host, "9.5.0")
    sweep = kill_midway(host, root)
    assert "took back" in promptly(host, *use_in(host, root))["notes"][0]
    assert sweep.old_or_new("run again") == "new"


@pytest.mark.parametrize("spelling", ["the same", "another"])
def test_the_home_may_be_the_target(host, spelling):
    root, libraries = st.toolkit(host, root=host.home)
    store(host, "9.5.0")
    before = tree(libraries)
    if spelling == "another":
        (host.root / "link").symlink_to(root)
        host.set(CUDNNCTL_HOME=host.root / "link")
    promptly(host, *use_in(host, root))
    assert tree(libraries) != before
    promptly(host, "undo")
    assert tree(libraries) == before


def test_both_homes_may_be_one_folder(host):
    store(host, "9.5.0")
    (host.root / "machine-home").symlink_to(host.home)
    assert not promptly(host, "recover")["changed"]


@contextlib.contextmanager
def paused(host, *words):
    """A cudnnctl that has its locks, and waits to go on. Yields its process id."""
    earlier = dict(host.env)
    host.set(FAULT="pause 1")
    with host.hold(host.program_with_faults, *words, "--yes") as process:
        host.env = earlier
        assert process
        yield process


def lock_as_first_release(host, folder):
    python = pythons.base_python(host) / "python.exe" if host.windows else sys.executable
    script = f"import os, sys; {FIRST_RELEASES_LOCK[host.system]}; print('PID', os.getpid(), flush=True); input()"
    return host.hold(python, "-c", script, folder)


def test_a_wait_says_at_once_who_is_waited_for(host):
    store(host, "9.5.0")
    with paused(host, "remove", "9.5") as process:
        command = host.command(host.program, "recover", "--json")
        waiter = subprocess.Popen(command, env=host.variables(), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        notice = waiter.stderr.readline().decode()
        assert waiter.poll() is None
    out, more = waiter.communicate()
    assert host.native(host.home) in notice and f"process {process} (" in notice and "remove 9.5 --yes" in notice
    assert waiter.returncode == 0 and json.loads(out)["unsettled"] == [] and not more


def test_giving_up_names_the_holder_too(host):
    store(host, "9.5.0")
    with paused(host, "remove", "9.5") as process:
        outcome = with_faults(host, ["recover", "--json", "--lang", "zh"], FAULT_HURRY=1)
    assert outcome.error["code"] == "busy" and len(outcome.err.splitlines()) == 1
    for text in (outcome.error["message"], outcome.err):
        assert f"进程 {process}（" in text and "remove 9.5" in text


def test_the_first_release_excludes_and_is_excluded(host):
    store(host, "9.5.0")
    with paused(host, "remove", "9.5"), lock_as_first_release(host, host.home) as process:
        assert process is None
    with lock_as_first_release(host, host.home) as process:
        error = with_faults(host, ["recover", "--json"], FAULT_HURRY=1).error
    # Wine's Restart Manager knows of no process.
    assert error["code"] == "busy" and ("unknown" if host.windows else f"process {process} (") in error["message"]


def test_a_note_from_before_a_power_loss_is_neither_believed_nor_written_through(windows):
    store(windows, "9.5.0")
    other = write(windows.root / "other", "4711 cudnnctl of last year")
    (windows.home / ".cudnnctl-holder").hardlink_to(other)
    with lock_as_first_release(windows, windows.home):
        assert "unknown" in with_faults(windows, ["recover", "--json"], FAULT_HURRY=1).error["message"]
    promptly(windows, "recover")
    assert other.read_text() == "4711 cudnnctl of last year" and not list(windows.home.glob(".cudnnctl*"))


def test_an_elevated_child_does_not_wait_for_its_parent(linux):
    root, libraries = st.toolkit(linux, root=linux.root / "cuda")
    store(linux, "9.5.0")
    sweep = Sweep(linux, use_in(linux, root))
    recorded = next(number for number, call in enumerate(sweep.calls, 1) if call[0] == "rename")
    sweep.strike("kill", recorded + 1)
    libraries.chmod(0o555)
    fake_sudo(linux, f'chmod u+w {libraries}; exec timeout {PATIENCE} "$@"')
    status, screen = converse(linux, "", *use_in(linux, root), "--yes")
    assert status == 0 and "took back" in screen and "waiting" not in screen, screen
    assert list(libraries.glob("libcudnn.so*"))


def test_an_elevated_childs_wait_is_heard(host):
    root, libraries = st.toolkit(host, root=host.root / "cuda")
    archive = store(host, "9.5.0")
    libraries.chmod(0o555)
    fake_sudo(host, 'exec "$@"')
    with contextlib.ExitStack() as holding:
        process = holding.enter_context(paused(host, "install", archive, "--machine-journal"))

        def let_go(screen):
            if "held" in screen:
                libraries.chmod(0o755)
                holding.close()
            return ""

        status, screen = on_terminal(host, [*use_in(host, root), "--yes"], answer=let_go)
    assert status == 0 and f"process{process}(" in ESCAPES.sub("", screen).replace(" ", ""), screen
