#!/usr/bin/env python3
"""Prints the rows of data/cuda_versions.tsv, from what NVIDIA's cuda-toolkit wheels require. Uses pip's index."""

import argparse
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

WHEELS = ["cuda-runtime", "cublas", "cufft", "curand", "cusolver", "cusparse", "cuda-nvrtc", "nvjitlink", "cuda-cupti"]


def release_row(release: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        words = ["download", "-q", "--no-deps", "-d", folder, f"cuda-toolkit=={release}"]
        subprocess.run([sys.executable, "-m", "pip", *words], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA"))).decode()
    pins = dict(re.findall(r"Requires-Dist: nvidia-([a-z-]+?)(?:-cu\d+)? ?\(?==(\d+\.\d+\.\d+)", metadata))
    return [".".join(release.split(".")[:3]), *(pins.get(name, "") for name in WHEELS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", help="such as 12.6.3")
    for release in parser.parse_args().releases:
        print("\t".join(release_row(release)))


if __name__ == "__main__":
    main()
