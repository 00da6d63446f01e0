"""Checks every #include against the table of folders in docs/architecture.md, and lists those that it forbids."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Folder:
    name: str
    may_use: list[str]


def read_table(page: str) -> list[Folder]:
    rows = re.findall(r"^\| `src/([\w/]+)` \|[^|]+\|([^|]*)\|$", page, re.MULTILINE)
    return [Folder(name, re.findall(r"`([\w/]+)`", uses)) for name, uses in rows]


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")


def folder_of(path: str, folders: list[Folder]) -> Folder | None:
    """The innermost that has a row."""
    holders = [folder for folder in folders if is_inside(path, folder.name)]
    return max(holders, key=lambda folder: len(folder.name), default=None)


def may_include(path: str, header: str, folders: list[Folder]) -> bool:
    own, used = folder_of(path, folders), folder_of(header, folders)
    if own is None or used is None:
        return False
    if own is used or is_inside(used.name, own.name):
        return True

    # An inner folder may use what the folder around it may.
    for folder in folders:
        if is_inside(path, folder.name) and any(is_inside(header, name) for name in folder.may_use):
            return True
    return False


def includes_in(file: Path) -> list[str]:
    return re.findall(r'^#include "(\w+/.+)"', file.read_text(encoding="utf-8"), re.MULTILINE)


def table_faults(folders: list[Folder]) -> list[str]:
    """A folder that uses only those above it in the table cannot be part of a circle."""
    faults = []
    for index, folder in enumerate(folders):
        above = [earlier.name for earlier in folders[:index]]
        faults += [
            f"{folder.name} may use {name}, which is not above it" for name in folder.may_use if name not in above
        ]
    return faults


def find_faults(root: Path) -> list[str]:
    folders = read_table((root / "docs/architecture.md").read_text(encoding="utf-8"))
    faults = table_faults(folders)
    for file in sorted(root.glob("src/**/*.[ch]")):
        path = file.relative_to(root / "src").as_posix()
        if folder_of(path, folders) is None:
            faults.append(f"src/{path} is in no folder of the table")
        for header in includes_in(file):
            if not may_include(path, header, folders):
                faults.append(f"src/{path} may not include {header}")

    for file in sorted(root.glob("cli/**/*.[ch]")):
        for header in includes_in(file):
            if (root / "src" / header).exists():
                faults.append(f"cli/{file.name} may include only cudnnctl.h of the library, not {header}")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(ROOT)) or None)
