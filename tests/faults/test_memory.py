"""Whichever allocation fails, the answer is the very same, or it is "out of memory"."""

import random
import re

import pytest
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.archives import pack
from support.hosts import write
from support.sweeps import Sweep

# How many allocations of each command fail without --every-fault.
SAMPLE = {"linux": 30, "windows": 3}


def failing(host, words, number):
    host.set(FAULT_MEMORY=number)
    try:
        return host.start(host.program_with_faults, *words)
    finally:
        del host.env["FAULT_MEMORY"]


def points(request, host, counted):
    numbers = range(1, int(re.search(r"allocations: (\d+)", counted.err)[1]) + 1)
    if not request.config.getoption("--every-fault"):
        numbers = sorted(random.Random(request.node.name).sample(numbers, min(len(numbers), SAMPLE[host.system])))
    request.node.user_properties.append(("fault points", ("memory", len(numbers))))
    return numbers


def ran_out(outcome, words):
    if outcome.status != 1:
        return False
    if "--json" in words:
        return outcome.json.get("error", {}).get("code") == "out-of-memory"
    return "error: out of memory" in outcome.err


def broken_environment(host):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    st.put(env.site / "onnxruntime/capi", dict(list(st.cudnn(host.system).items())[:2]))
    return env.folder


def doctor(host):
    return ["doctor", broken_environment(host), "--json"]


def doctor_as_text(host):
    return ["doctor", broken_environment(host)]


def doctor_from_a_snapshot(host):
    host.run("snapshot", broken_environment(host), "-o", host.root / "computer.json", "--yes")
    return ["doctor", "--from", host.root / "computer.json", "--json"]


def explain(host):
    log = write(host.root / "log.txt", "加载 Could not load library libcudnn_ops.so.9\n".encode("utf-16"))
    return ["explain", log, "--log-only", "--lang", "zh", "--json"]


def explain_gbk(host):
    log = write(host.root / "log.txt", "找不到指定的模块 cudnn_ops64_9.dll".encode("gbk"))
    return ["explain", log, "--log-only", "--json"]


def inspecting(kind):
    def inspect(host):
        return ["inspect", pack(host.root / f"cudnn.{kind}", st.release(host.system), kind), "--json"]

    inspect.__name__ = f"inspect_{kind}"
    return inspect


READING = [
    doctor,
    doctor_as_text,
    doctor_from_a_snapshot,
    explain,
    explain_gbk,
    # Not 7z: libarchive 3.6 itself crashes when it has no memory for a 7z entry's name.
    *map(inspecting, ["zip", "tar.xz"]),
]


@pytest.mark.parametrize("prepare", READING, ids=lambda prepare: prepare.__name__)
def test_a_report_is_whole_or_absent(request, host, prepare):
    words = prepare(host)
    expected = failing(host, words, 0)
    assert expected.out and not ran_out(expected, words) and '"error": {' not in expected.out

    outcomes = {number: failing(host, words, number) for number in points(request, host, expected)}
    survived = {number: outcome for number, outcome in outcomes.items() if not ran_out(outcome, words)}
    assert len(survived) < len(outcomes)
    assert {n: each for n, each in survived.items() if (each.status, each.out) != (expected.status, expected.out)} == {}


def install_into_a_toolkit(host):
    root, _ = st.toolkit(host, "10.1", host.root / "cuda")
    archive = pack(host.root / "cudnn.zip", st.release(host.system, "7.6.5", "10.1"))
    return ["install", archive, "--toolkit", root, "--no-verify"]


def undo(host):
    host.run(*install_into_a_toolkit(host), "--yes")
    return ["undo"]


def install_on_threads(host):
    """Large enough to be unpacked by workers."""
    files = st.release(host.system, "7.6.5", "10.1")
    largest = max(files, key=lambda name: len(files[name]) if isinstance(files[name], bytes) else 0)
    files[largest] += bytes(5 << 20)
    return ["install", pack(host.root / "cudnn.zip", files), "--no-verify"]


@pytest.mark.parametrize("prepare", [install_into_a_toolkit, undo, install_on_threads], ids=lambda each: each.__name__)
def test_a_change_is_made_or_can_be_recovered(request, host, prepare):
    sweep = Sweep(host, prepare(host))
    host.set(CUDNNCTL_THREADS=2)
    sweep.restore()
    expected = failing(host, sweep.words, 0)

    for number in points(request, host, expected):
        sweep.restore()
        outcome = failing(host, sweep.words, number)
        if ran_out(outcome, sweep.words):
            sweep.settled(f"allocation {number}")
        else:
            assert (outcome.status, outcome.out) == (0, expected.out), f"allocation {number}: {outcome.err}"
            assert sweep.old_or_new(f"allocation {number}") == "new"
    sweep.restore()
