"""Measures the memory and time of commands that read the journal, as the history grows."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from switching import VERSIONS, once, store
from timing import CACHE, PROGRAM

LENGTHS = [50, 5000]
COMMANDS = [["undo", "--dry-run"], ["list"]]


def lengthen(journal: Path, length: int) -> None:
    """Repeats the last record, without its backups."""
    last = max(journal.iterdir())
    for number in range(int(last.name) + 1, length + 1):
        (journal / f"{number:06}").mkdir()
        shutil.copy(last / "change.json", journal / f"{number:06}")


def main() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        os.environ["CUDNNCTL_HOME"] = f"{folder}/home"
        store(VERSIONS[0])
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", f"{folder}/venv"], check=True)
        once([PROGRAM, "use", VERSIONS[0], "--for", f"{folder}/venv", "--no-verify"])
        for length in LENGTHS:
            lengthen(Path(folder, "home/journal"), length)
            for words in COMMANDS:
                report = Path(folder, "report")
                milliseconds = once(["/usr/bin/time", "-o", report, "-f", "%M", PROGRAM, *words])
                megabytes = int(report.read_text()) / 1000
                print(f"{' '.join(words)} with {length} records: {megabytes:.1f} MB, {milliseconds:.0f} ms")


if __name__ == "__main__":
    main()
