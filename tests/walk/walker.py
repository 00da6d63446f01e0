"""Takes steps, has each one judged, and shortens a walk that went wrong."""

import collections
import json
import random
import subprocess
import time

from walk.computer import KINDS
from walk.loaders import Loaders
from walk.oracle import Oracle, Violation, require
from walk.steps import WAY_BACK, Chooser, Command, naming

SHORTENING_SECONDS = 60
KILLED = (-9, 137)


class Walker:
    def __init__(self, computer, runner):
        self.computer, self.runner = computer, runner
        self.loaders = Loaders(computer)
        self.counts = collections.Counter()

    def begin(self):
        self.computer.reset()
        self.oracle = Oracle(self.computer, self.loaders, self.listing)
        self.lines = []
        self.log = []
        self.idle = set()  # the indexes of the lines that changed nothing

    def run(self, command):
        """Returns its result, or None if it was killed."""
        host = self.computer.host
        folder = self.computer.folder(command.folder) if command.folder else self.computer.desk
        program, variables = host.program, {}
        if command.kill_at:
            program, variables = host.program_with_faults, {"FAULT": f"kill {command.kill_at}"}
        words = [program, *map(self.computer.argument, command.words), "--yes", "--json"]

        try:
            ended = self.runner.start(words, folder, variables)
        except subprocess.TimeoutExpired as expired:
            raise Violation("a command waits", expired.stderr) from None
        if command.kill_at and ended.returncode in KILLED:
            return None
        require("waiting" not in ended.stderr.lower(), "a command waits", ended.stderr)
        # With no pin to remove, a bare `unuse` is wrong usage.
        statuses = (0, 1, 2) if command.words == ["unuse"] else (0, 1)
        require(ended.returncode in statuses and ended.stdout.startswith("{"), "a command crashed", ended)

        result = json.loads(ended.stdout)
        if "error" in result:
            error = result["error"]
            require(ended.returncode and error["code"] and error["hint"], "a refusal lacks its code or hint", error)
            require(error["code"] != "no-permission", "the owner of everything is refused", error)
        elif ended.returncode:
            require(result.get("findings") or result.get("unsettled"), "a failure gives no reason", result)
        return result

    def listing(self, words):
        result = self.runner.listing(map(self.computer.argument, words))
        require("error" not in result, "list refuses", result)
        return result

    def command(self, line):
        command = Command.parse(line)
        if command.folder and command.folder not in self.computer.places:
            return {}
        self.log.append(line)
        result = self.run(command)

        if result is None:
            ending = "killed"
        elif "error" in result:
            ending = "refused"
            self.log[-1] += f"  # {result['error']['code']}: {result['error']['message']}"
        else:
            ending = "changed" if result.get("changed") else "unchanged"
            self.log[-1] += f"  # {result.get('change') or ending}"
        self.counts.update(["commands", ending, f"{command.name} {ending}"])
        self.oracle.after_command(command, result)
        return result

    def take(self, line):
        self.lines.append(line)
        if line == WAY_BACK:
            self.go_back()
        elif "cudnnctl" in line:
            result = self.command(line)
            if result is not None and not result.get("changed"):
                self.idle.add(len(self.lines) - 1)
        else:
            self.log.append(line)
            name, *arguments = line.split()
            getattr(self.computer, name.replace("-", "_"))(*arguments)
            self.counts["user's steps"] += 1
            self.oracle.after_deed(line.split())

    def succeed(self, line):
        result = self.command(line)
        require("error" not in result, "the way back is barred", result)

    def go_back(self):
        """As docs/removing.md describes it."""
        self.log.append(f"# {WAY_BACK}")
        result = self.command("cudnnctl recover")
        if "error" in result:
            result = self.command("cudnnctl recover --keep-changed")
        require("error" not in result, "the way back is barred", result)

        for slot, place in self.computer.places.items():
            self.succeed(f"cudnnctl unuse {naming(slot)}")
            if KINDS[slot] == "python" and (place.folder / ".cudnnctl-version").exists():
                self.succeed(f"in {slot} cudnnctl unuse")
        self.succeed("cudnnctl unuse --user")
        self.succeed("cudnnctl unuse --machine")
        self.take("delete-outputs")
        self.lines.pop()
        self.oracle.check_restored()

        for change in result["unsettled"]:
            self.succeed(f"cudnnctl history --forget {change['id']}")
        self.succeed("cudnnctl clean --all")
        self.oracle.check_no_trace()
        self.counts["ways back"] += 1

    def replay(self, lines):
        self.begin()
        for line in lines:
            self.take(line)

    def walk(self, seed):
        """One walk, from a new computer to the way back."""
        chance = random.Random(seed)
        chooser = Chooser(chance, self.computer)
        length = chance.choice([15, 30, 30, 60, 120])
        try:
            self.replay(chooser.beginning())
            while len(self.lines) < length:
                for line in chooser.next_lines():
                    self.take(line)
            self.take(WAY_BACK)
        except Violation as violation:
            raise AssertionError(f"seed {seed}: {self.shortened(violation)}") from None

    def shortened(self, violation):
        """Leaves out steps for as long as the same rule is still broken."""
        lines, log = self.lines, self.log
        deadline = time.monotonic() + SHORTENING_SECONDS

        def try_without(indexes):
            nonlocal lines, log, violation
            if time.monotonic() > deadline:
                return
            try:
                self.replay([line for index, line in enumerate(lines) if index not in indexes])
            except Violation as again:
                if again.rule == violation.rule:
                    lines, log, violation = self.lines, self.log, again

        try_without(self.idle)
        for size in (16, 8, 4, 2, 1):
            for start in reversed(range(0, len(lines) - size, size)):
                try_without(range(start, start + size))

        story = "\n  ".join(log)
        return f"{violation}\n  {story}\nReplay it with: --walk-replay '{'; '.join(lines)}'"
