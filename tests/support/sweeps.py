"""Running one command again and again from the same start, with a fault at each of its system calls."""

import json
import os
from pathlib import Path

from support import power_loss

REGISTRY_KEYS = [r"HKCU\Environment", r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"]


def without_times(value):
    """A record or manifest, less what differs from run to run: a stored folder is known by its manifest's hash."""
    if isinstance(value, dict):
        unstable = {"time", "stamp"} | ({"identity"} if value.get("kind") == "tree" else set())
        return {key: without_times(item) for key, item in value.items() if key not in unstable}
    return [without_times(item) for item in value] if isinstance(value, list) else value


def flatten(node, path=""):
    found = {}
    for name, child in node.names.items():
        found |= flatten(child, f"{path}{name}/") if child.kind == "folder" else {}
        found[path + name] = (child.kind, child.content, child.mode & 0o777 if child.kind == "file" else 0)
    return found


class Sweep:
    def __init__(self, host, words, uses_registry=False):
        self.host, self.words, self.uses_registry = host, [*words, "--yes", "--json"], uses_registry
        self.trace = host.root.with_name(f"{host.root.name}-trace")
        host.set(CUDNNCTL_THREADS=1)
        self.start = power_loss.read_folder(host.root)
        self.start_registry = self.registry()
        self.old = self.state()
        self.restore()
        outcome, self.calls = self.traced(self.words)
        assert outcome.status == 0, outcome.out
        self.new = self.state()
        assert self.new != self.old

    def registry(self):
        if not self.uses_registry:
            return None
        lines = self.host.start(
            "cmd", "/c", *f"reg query {REGISTRY_KEYS[0]} /v Path & reg query".split(), REGISTRY_KEYS[1], "/v", "Path"
        )
        values = [line.split(None, 2) for line in lines.out.splitlines() if line.startswith("    Path")]
        assert len(values) == len(REGISTRY_KEYS), lines
        return values

    def restore(self):
        power_loss.write_folder(self.host.root, self.start)
        self.restore_registry(self.start_registry)

    def restore_registry(self, values):
        if values and self.registry() != values:
            for key, (name, kind, text) in zip(REGISTRY_KEYS, values, strict=True):
                assert self.host.start("reg", "add", key, "/v", name, "/t", kind, "/d", text, "/f").status == 0

    def state(self):
        """Every name, byte and mode. Kept downloads do not count, nor do empty folders in cudnnctl's own."""
        state = {"registry": self.registry()}
        for path, (kind, content, mode) in flatten(power_loss.read_folder(self.host.root)).items():
            is_ours = path.split("/")[0] in ("home", "machine-home")
            if is_ours and path.endswith(("/change.json", "/manifest.json")):
                state[path] = without_times(json.loads(content or "null"))
            elif not (is_ours and (kind == "folder" or path.startswith("home/cache/"))):
                state[path] = (kind, content, mode if not self.host.windows else 0)
        return state

    def run(self, words, **variables):
        earlier = dict(self.host.env)
        self.host.set(**variables)
        try:
            return self.host.start(self.host.program_with_faults, *words)
        finally:
            self.host.env = earlier

    def local(self, path):
        is_windows_path = self.host.windows and path.startswith("\\\\?\\")
        return self.host.local(path[4:]) if is_windows_path else path

    def traced(self, words):
        """Returns the outcome, and the calls. One that the system refused has no action."""
        outcome, calls = self.run(words, FAULT_TRACE=self.trace), []
        for line in self.trace.read_text().splitlines():
            action, path, detail = line.split("\t")
            if action == "failed":
                calls[-1] = ("", *calls[-1][1:])
            else:
                calls.append((action, self.local(path), self.local(detail)))
        os.unlink(self.trace)
        return outcome, calls

    def settled(self, what):
        """Recovers, requires the old state or the new, and says which."""
        outcome = self.run(["recover", "--json"])
        assert outcome.status == 0, f"{what}: {outcome}"
        return self.old_or_new(what)

    def old_or_new(self, what):
        state = self.state()
        if state in (self.old, self.new):
            return "old" if state == self.old else "new"
        differences = [
            sorted(path for path in state | other if state.get(path) != other.get(path))
            for other in (self.old, self.new)
        ]
        raise AssertionError(f"{what}: neither old nor new; from the nearer it differs in {min(differences, key=len)}")

    def describe(self, mode, number):
        action, path, _ = self.calls[min(number, len(self.calls)) - 1]
        return f"{mode} {number} of {len(self.calls)}, at {action} {Path(path).name}"

    def strike(self, mode, number):
        self.restore()
        outcome = self.run(self.words, FAULT=f"{mode} {number}")
        what = self.describe(mode, number)
        assert outcome.status in ({-9, 137} if mode == "kill" else {0, 1, -2, 0x3A}), f"{what}: {outcome}"
        return outcome, what
