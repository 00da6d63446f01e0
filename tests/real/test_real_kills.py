"""NVIDIA's own libraries, and a real SIGKILL while they are being placed."""

import json
import random
import subprocess
import time

import pytest
from support import downloads, standins
from support.hosts import tree

KILLS = {"linux": 10, "windows": 4}
OLDER, NEWER = "9.1.0.70", "9.5.0.50"


def start_placing(host, words):
    """Returns the process once its change is in the journal, or once it has ended."""
    earlier = set(host.home.glob("journal/*/change.json"))
    command = host.command(host.program, *words)
    child = subprocess.Popen(command, env=host.variables(), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    while child.poll() is None and set(host.home.glob("journal/*/change.json")) == earlier:
        time.sleep(0.001)
    return child


def last_state(host):
    return json.loads(max(host.home.glob("journal/*/change.json")).read_text())["state"]


@pytest.mark.heavy
def test_a_killed_toolkit_placement_is_run_again_and_undone(host):
    root, _ = standins.toolkit(host, "12.4")
    host.run("install", downloads.wheel(host.system, "nvidia-cudnn-cu12", OLDER), "--toolkit", root, "--yes")
    host.run("install", downloads.wheel(host.system, "nvidia-cudnn-cu12", NEWER), "--yes", "--no-verify")
    words = ["use", NEWER, "--toolkit", root, "--yes"]
    before = tree(root)

    with start_placing(host, [*words, "--no-verify"]) as child:
        started = time.monotonic()
    duration = time.monotonic() - started
    placed = tree(root)
    assert child.returncode == 0 and placed != before
    host.run("undo", "--yes")

    moments = random.Random(host.system)
    kills = 0
    while kills < KILLS[host.system]:
        with start_placing(host, [*words, "--no-verify"]) as child:
            time.sleep(moments.uniform(0, duration))
            child.kill()
        # A kill that came too late does not count.
        if last_state(host) == "applying":
            kills += 1
        else:
            duration *= 0.8

        assert host.run(*words).json["release"]["cudnn"] == NEWER and tree(root) == placed
        assert host.run("verify", "--toolkit", root, "--up-to", "load").json["cudnn"]["number"] == 90500
        host.run("undo", "--yes")
        assert tree(root) == before
