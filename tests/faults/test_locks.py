"""Commands take turns, and none waits for itself."""

import pytest
from support import standins as st
from support.hosts import tree
from support.stores import store
from support.sweeps import Sweep

# Far less than the five minutes that a lock is waited for.
PATIENCE = 100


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
