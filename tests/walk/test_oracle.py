"""The oracle notices a program that goes wrong. Here the harm is done behind cudnnctl's back."""

import pytest
from walk.oracle import Violation

pytestmark = pytest.mark.parametrize("host", ["linux"], indirect=True)

PLACED = ["create a1 brings-7", "cudnnctl install 7.6.5.zip --for a1 --no-verify"]


def test_a_lost_backup(walker):
    walker.replay(PLACED)
    next(walker.computer.host.home.glob("journal/*/backup/*libcudnn*")).unlink()
    with pytest.raises(Violation, match="a user's file is lost"):
        walker.take("cudnnctl clean")


def test_a_release_that_list_does_not_know(walker):
    walker.replay(PLACED)
    walker.take("delete home")
    (walker.computer.folder("a1") / ".cudnnctl-receipt.json").unlink()
    with pytest.raises(Violation, match="list lacks a release that loads"):
        walker.take("move a1 a2")


def test_a_release_that_does_not_load(walker):
    walker.replay(["create p1 bare", "cudnnctl install 7.6.5.zip --for p1 --no-verify"])
    next(walker.computer.folder("p1").rglob("_cudnnctl/__init__.py")).write_text("")
    walker.runner.listing = lambda words, listed=walker.oracle.listed: listed
    with pytest.raises(Violation, match="list has a release in effect that does not load"):
        walker.take("cudnnctl recover")


@pytest.mark.parametrize("name", ["用户 files/a1/libcudnn.so.8", "home/left-over"])
def test_a_trace(walker, name):
    walker.replay(PLACED)
    (walker.computer.host.root / name).touch()
    walker.take("edit-path")
    with pytest.raises(Violation, match="a trace is left"):
        walker.take("way-back")


def test_a_command_that_waits(walker, monkeypatch):
    walker.replay(PLACED)
    monkeypatch.setattr("walk.runners.PATIENCE_SECONDS", 1)
    holder = ["flock", walker.computer.host.home, "sh", "-c", "echo PID $$; read -r line"]
    with walker.computer.host.hold(*holder), pytest.raises(Violation, match="a command waits"):
        walker.take("cudnnctl undo")


def test_a_failed_walk_is_shortened_to_steps_that_replay(walker):
    listing = walker.runner.listing
    walker.runner.listing = lambda words: listing(words) | {"places": []}
    with pytest.raises(AssertionError, match="seed 1: list lacks") as failure:
        walker.walk(1)

    lines = str(failure.value).split("--walk-replay ")[1].strip("'").split("; ")
    assert len(lines) <= 3
    with pytest.raises(Violation, match="list lacks"):
        walker.replay(lines)
