"""Running cudnnctl on a computer that has only Python's own library."""

import json
import os
import subprocess
import sys

PROGRAM = os.environ["CUDNNCTL_PROGRAM"]
# A Python environment, a program or a folder that has a cuDNN.
TARGET = os.environ.get("CUDNNCTL_GPU_TARGET") or sys.executable


def run(command, *words):
    """Returns the exit status and the result."""
    done = subprocess.run([PROGRAM, command, TARGET, *words, "--json"], stdout=subprocess.PIPE)
    return done.returncode, json.loads(done.stdout)


def why_not():
    """Why nothing can be checked here, or None."""
    layers = run("verify", "--up-to", "compute")[1].get("layers", [])
    reached = len(layers) == 3 and (layers[2]["status"] != "skipped" or "convolutions match" in layers[2]["message"])
    return None if reached else f"{TARGET}: " + "; ".join(f"{item['name']}: {item['message']}" for item in layers)
