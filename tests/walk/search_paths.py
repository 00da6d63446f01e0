"""The stored search paths of each system, read and edited as a user would, without cudnnctl."""

import re

from support.hosts import write
from support.registry import MACHINE, USER
from walk import files


class WindowsPaths:
    """`own` has what the user would have without cudnnctl."""

    def __init__(self, runner, registry):
        self.host, self.runner = runner.host, runner
        self.first = {"user": "C:\\mine;%USERPROFILE%\\工具", "machine": "C:\\windows\\system32;C:\\windows"}
        self.keys = {"user": USER, "machine": MACHINE}
        for scope, key in self.keys.items():
            registry.set(key, "Path", self.first[scope])

    def ask(self, scope, new=None):
        return self.runner.call("stored_path", self.keys[scope], new)

    def reset(self):
        self.own = {scope: self.ask(scope, text).split(";") for scope, text in self.first.items()}

    def read(self):
        return {scope: self.ask(scope).split(";") for scope in self.keys}

    def edit(self, serial):
        entry = f"C:\\tool {serial}"
        self.ask("user", f"{self.ask('user')};{entry}")
        self.own["user"].append(entry)

    def stored_folders(self, entries):
        return [self.host.local(entry) for entry in entries if "\\store\\" in entry]


class LinuxPaths:
    """The entries are the lines of the profiles, and of ld.so.conf.d."""

    def __init__(self, host):
        self.profiles = [host.root / "user/.profile", host.root / "user/.bashrc"]
        self.etc = host.root / "etc"

    def reset(self):
        for profile in self.profiles:
            write(profile, f"# my {profile.name}\n")
        write(self.etc / "ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
        write(self.etc / "ld.so.conf.d/other.conf", "/opt/other\n")
        self.own = self.read()

    def read(self):
        sources = {"user": self.profiles, "machine": sorted((self.etc / "ld.so.conf.d").glob("*.conf"))}
        return {
            scope: [line for path in paths for line in path.read_text().splitlines()]
            for scope, paths in sources.items()
        }

    def edit(self, serial):
        line = f"export MINE={serial}"
        with self.profiles[-1].open("a") as profile:
            profile.write(line + "\n")
        self.own["user"].append(line)

    def stored_folders(self, entries):
        return sorted({folder for line in entries for folder in re.findall(r"/[^'\"=:]*/store/[^'\":]*", line)})

    def cached_folders(self):
        cache = self.etc / "ld.so.cache"
        if not files.identity(cache):
            return []
        return sorted({path.decode() for path in re.findall(rb"(/[^\0]*)/libcudnn\.so\.\d\0", cache.read_bytes())})
