"""A virus scanner holds new files open for a while. Windows then refuses to rename or delete them."""

import pytest
from support import pythons
from support import standins as st
from support.archives import pack
from support.hosts import tree
from support.stores import store
from support.sweeps import with_faults

# Opens a file and shares only reading, until told.
READER = """
import ctypes, sys
assert ctypes.windll.kernel32.CreateFileW(sys.argv[1], 0x80000000, 1, None, 3, 0, None) != -1
print("PID 0", flush=True)
input()
"""


@pytest.fixture
def install(windows):
    return ["install", pack(windows.root / "a.zip", st.release("windows")), "--yes", "--no-verify", "--json"]


def reading(windows, path):
    return windows.hold(pythons.base_python(windows) / "python.exe", "-c", READER, path)


def test_a_folder_is_waited_for_through_a_long_scan(windows, install):
    outcome = with_faults(windows, install, FAULT="scan 28", FAULT_HURRY=1)
    assert outcome.status == 0 and outcome.err.count("virus scanner") == 1, outcome
    assert len(windows.run("list").json["versions"]) == 1


def test_a_scan_that_goes_on_is_named_as_the_cause(windows, install):
    before = tree(windows.root)
    error = with_faults(windows, install, FAULT="scan 33", FAULT_HURRY=1).error
    assert error["code"] == "file-in-use" and "virus scanner" in error["message"]
    assert "permission" not in error["hint"] and tree(windows.root) == before


def test_a_file_that_is_really_held_cannot_be_replaced(windows):
    store(windows, "9.5.0")
    with reading(windows, windows.home / "journal/000001/change.json"):
        outcome = with_faults(windows, ["undo", "--yes", "--json"], FAULT_HURRY=1)
    assert outcome.error["code"] == "file-in-use" and "virus scanner" in outcome.err
    windows.run("undo", "--yes")


def test_ctrl_c_ends_the_wait(windows):
    store(windows, "9.5.0")
    with reading(windows, windows.home / "journal/000001/change.json"):
        # Sooner than the wait is announced, which it would be if it went on.
        outcome = with_faults(windows, ["undo", "--yes", "--json"], FAULT="impatient 1", FAULT_HURRY=1)
    assert outcome.error["code"] == "interrupted" and not outcome.err


def test_a_deletion_is_waited_for_and_ctrl_c_ends_that_too(windows):
    store(windows, "9.5.0")
    with reading(windows, next(windows.home.glob("store/*/include/cudnn.h"))):
        outcome = with_faults(windows, ["undo", "--yes", "--json"], FAULT_HURRY=1)
        assert outcome.error["code"] == "file-in-use" and "cudnn.h" in outcome.err
        assert not with_faults(windows, ["recover", "--json"], FAULT="impatient 1", FAULT_HURRY=1).err
    windows.run("recover")
    assert not list(windows.home.glob("store/*"))


def test_a_lack_of_permission_is_not_waited_for(windows):
    store(windows, "9.5.0")
    windows.run("remove", "9.5", "--yes")
    # No check beforehand looks at the folder that the release is moved back from.
    (windows.home / "journal/000002/backup").chmod(0o555)
    outcome = with_faults(windows, ["undo", "--yes", "--json"], FAULT_HURRY=1)
    assert outcome.error["code"] == "no-permission" and not outcome.err
