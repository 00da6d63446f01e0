"""Filling a test's store."""

from support import archives
from support import standins as st


def store(host, *versions, cuda="12"):
    """Returns the last archive."""
    for version in versions:
        name = f"cudnn-{host.system}-x86_64-{version}_cuda{cuda}-archive.zip"
        archive = archives.pack(host.root / "archives" / name, st.release(host.system, version, cuda))
        host.run("install", archive, "--yes", "--no-verify")
    return archive
