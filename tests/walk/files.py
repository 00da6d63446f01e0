"""What is on the disk, read cheaply enough to do it after every step."""

import hashlib
import os
import stat

FOLDER = "folder"
LINK = "link to "
digests = {}


def digest(content):
    return hashlib.sha256(content).hexdigest()[:20]


def identity(path):
    """FOLDER, a link's target, a file's digest, or None."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return FOLDER
    if stat.S_ISLNK(status.st_mode):
        return LINK + os.readlink(path)

    key = (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if key not in digests:
        with open(path, "rb") as file:
            digests[key] = digest(file.read())
    return digests[key]


def content_at(path):
    return identity(os.path.realpath(path))


def is_file(found):
    return found is not None and found != FOLDER and not found.startswith(LINK)


def scan(folder, prefix=""):
    """The identity of everything under a folder, by relative path."""
    found = {}
    if not os.path.isdir(folder):
        return found
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            found[prefix + entry.name] = FOLDER
            found |= scan(entry.path, f"{prefix}{entry.name}/")
        else:
            found[prefix + entry.name] = identity(entry.path)
    return found
