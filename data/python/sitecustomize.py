"""Lets imports and ctypes find the cuDNN that `cudnnctl run` or `env` chose: on Windows, Python ignores PATH."""

import os
import sys

_handles = [
    os.add_dll_directory(folder)
    for folder in os.environ.get("CUDNNCTL_FOLDERS", "").split(";")
    if hasattr(os, "add_dll_directory") and os.path.isdir(folder)
]

# This file hides any sitecustomize that the environment has of its own, so that one is run from here.
_here = os.path.normcase(os.path.dirname(os.path.abspath(__file__)))
sys.path[:] = [entry for entry in sys.path if os.path.normcase(os.path.abspath(entry)) != _here]
_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as error:
    if error.name != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _module
