#!/usr/bin/env python3
"""Prints the rows of data/archives.tsv for NVIDIA's cuDNN wheels, from a package index's JSON pages (PEP 691)."""

import argparse
import json
import re
import urllib.request
from collections.abc import Iterator

WHEEL = re.compile(r"nvidia_cudnn_cu(?P<cuda>\d+)-(?P<cudnn>[89][\d.]+)-.*-(?P<tag>[^-]+)\.whl")
PLATFORMS = {
    "win_amd64": "windows-x86_64",
    "win_arm64": "windows-arm64",
    "x86_64": "linux-x86_64",
    "aarch64": "linux-aarch64",
}


def wheel_rows(index: str, project: str) -> Iterator[list[str]]:
    request = urllib.request.Request(
        f"{index.rstrip('/')}/{project}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        files = json.load(response)["files"]
    for file in files:
        if wheel := WHEEL.fullmatch(file["filename"]):
            platform = next(name for ending, name in PLATFORMS.items() if wheel["tag"].endswith(ending))
            yield [
                wheel["cudnn"],
                wheel["cuda"],
                platform,
                file["filename"],
                str(file["size"]),
                file["hashes"]["sha256"],
                "index",
                "package-index",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", help="the address of a simple index")
    index = parser.parse_args().index
    for cuda in (11, 12, 13):
        for row in wheel_rows(index, f"nvidia-cudnn-cu{cuda}"):
            print("\t".join(row))


if __name__ == "__main__":
    main()
