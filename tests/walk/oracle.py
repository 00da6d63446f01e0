"""What must hold after each step. It knows the manual, the disk and the real loader, and reads no receipt."""

import functools
import json
import os
import re
from dataclasses import dataclass

from walk import files
from walk.computer import KINDS, MAJORS, USERS_OWN, major_of
from walk.steps import naming

SCOPES = ("user", "machine")


class Violation(AssertionError):
    def __init__(self, rule, detail):
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


def require(holds, rule, detail):
    if not holds:
        raise Violation(rule, detail)


@functools.lru_cache(maxsize=1000)
def state_of_record(path, _digest):
    return json.loads(path.read_text())["state"]


@dataclass
class State:
    places: dict  # by slot, a scan
    homes: dict  # by name, a scan
    paths: dict  # by scope, its entries
    is_interrupted: bool  # any command may then settle a change to some other place

    @classmethod
    def of(cls, computer):
        homes = {name: files.scan(home) for name, home in computer.homes.items()}
        states = {
            state_of_record(computer.homes[home] / name, found)
            for home in homes
            for name, found in homes[home].items()
            if name.endswith("/change.json")
        }
        return cls(
            {slot: files.scan(place.folder) for slot, place in computer.places.items()},
            homes,
            computer.search_paths.read(),
            bool(states & {"applying", "undoing"}),
        )

    @property
    def backups(self):
        return {found for home in self.homes.values() for name, found in home.items() if "/backup/" in name}


def version_in(row):
    """Libraries that came from no store have only a label."""
    found = re.search(r"\d+\.\d+\.\d+", row["release"] or row["label"])
    return found[0] if found else None


class Oracle:
    def __init__(self, computer, loaders, ask_list):
        self.computer, self.loaders, self.ask_list = computer, loaders, ask_list
        self.state = State.of(computer)
        self.loads = {}
        self.listed = None
        # The slots that the journal must name.
        self.journaled = set()
        # Where `fix` may have copied, or pointed at, another place's libraries.
        self.repaired = set()
        # The files whose backups were forgotten while an interrupted change may still have needed them.
        self.forgotten_midway = set()

    def after_deed(self, words):
        if words[0] == "delete" and words[1] in self.computer.homes:
            self.journaled.clear()
        if words[0] in ("move", "copy") and words[1] in self.repaired:
            self.repaired.add(words[2])

        self.state = State.of(self.computer)
        if words[0] == "delete" and words[1] in self.computer.homes:
            for place, name in self.missing_originals():
                place.given_up.add(name)
        self.check_originals()
        self.check_list(next((word for word in reversed(words) if word in self.computer.places), None))

    def after_command(self, command, result):
        """`result` is None when it was killed."""
        before, loaded = self.state, self.loads
        self.state = State.of(self.computer)
        if command.name == "fix":
            self.repaired.add(command.place)
        if result and result.get("change") and self.state.places != before.places:
            self.note_journaled(command, result)

        self.excuse_originals(command, before)
        self.check_originals()
        self.check_own_entries()
        if "--all" in command.words:
            self.journaled &= {slot for slot in before.places if any(load.release for load in loaded[slot].values())}
        if self.state != before or not self.listed:
            self.check_list(command.place)
        if result is not None:
            self.check_effect(command, result, before, loaded)

    def note_journaled(self, command, result):
        slot = command.place
        if slot in KINDS and command.name in ("install", "use", "fix", "sync") and "pin" not in result:
            self.journaled.add(slot)

    # No user's file is lost.

    def missing_originals(self):
        """Those that are neither in their place nor in a backup, and have not been given up."""
        backups = self.state.backups
        for slot, place in self.computer.places.items():
            for name, original in place.originals.items():
                is_safe = self.state.places[slot].get(name) == original or original in backups
                if not is_safe and name not in place.given_up and files.is_file(original):
                    yield place, name

    def excuse_originals(self, command, before):
        in_some_place = {found for scan in self.state.places.values() for found in scan.values()}
        forgotten = set()
        if "--forget" in command.words:
            home, _, folder = str(self.computer.change_folder(command.words[-1])).partition("/journal/")
            saved = before.homes[os.path.basename(home)]
            forgotten = {found for name, found in saved.items() if name.startswith(f"journal/{folder}/")}
        if before.is_interrupted:
            self.forgotten_midway |= forgotten

        for place, name in list(self.missing_originals()):
            original = place.originals[name]
            if before.places[place.slot].get(name) == original and original not in self.forgotten_midway:
                continue
            # A place and its copy have one backup between them.
            is_back_elsewhere = original in in_some_place
            was_replaced = command.name == "clean" and original in self.computer.replaced_by_user
            if (
                is_back_elsewhere
                or was_replaced
                or original in forgotten | self.forgotten_midway
                or "--all" in command.words
            ):
                place.given_up.add(name)

    def check_originals(self):
        lost = [f"{place.slot}/{name}" for place, name in self.missing_originals()]
        require(not lost, "a user's file is lost", lost)

    def check_own_entries(self):
        for scope, own in self.computer.search_paths.own.items():
            kept = [entry for entry in self.state.paths[scope] if entry in own]
            require(kept == own, "a user's entry is lost", f"{own} became {self.state.paths[scope]}")

    # `list` agrees with the loader.

    def slot_of(self, row):
        if row["kind"] in SCOPES:
            return row["kind"]
        path = self.computer.host.local(row["path"])
        slots = [slot for slot in KINDS if path == str(self.computer.target(slot))]
        require(slots, "list names an unknown place", row)
        return slots[0]

    def check_list(self, named):
        places = self.computer.places
        self.loads = {slot: self.loaders.of_place(place, self.state.places[slot]) for slot, place in places.items()}
        self.loads |= {scope: self.loaders.of_stored_path(scope, self.state.paths[scope]) for scope in SCOPES}
        self.listed = self.ask_list(naming(named).split() if named in places else [])

        rows = {}
        for row in self.listed["places"]:
            rows.setdefault(self.slot_of(row), []).append(row)
        require(set(rows) <= set(self.loads), "list names a place that is gone", rows)
        for slot in {*rows, *self.journaled, *SCOPES, "t1", named} & set(self.loads):
            for major in MAJORS:
                self.check_rows(slot, major, rows.get(slot, []))
        self.check_used_by()

    def check_rows(self, slot, major, rows):
        load = self.loads[slot].get(major)
        detail = f"in {slot} the loader gives {load} for cuDNN {major}, and list has {rows}"
        claimed = {version_in(row) for row in rows if row["in_effect"]} - {None}
        claimed = {version for version in claimed if major_of(version) == major}
        if load and slot in self.repaired:
            claimed -= set(USERS_OWN[major])
        # A killed change may have reached only one profile, and some shells read only that.
        if load and slot == "user" and len(claimed) > 1:
            other = self.loaders.of_stored_path(slot, self.state.paths[slot], (".profile",)).get(major)
            claimed -= {other.release} - {load.release}
        if not load or not load.release:
            require(not claimed, "list has a release in effect that does not load", detail)
            return

        if not load.whole:
            require(any(row["problem"] for row in rows), "list sees no problem in a broken set", detail)
            return
        # The front library of cuDNN 9 does not tell its version, so a half-changed set may have none.
        if not claimed and any(row["in_effect"] and row["problem"] and not version_in(row) for row in rows):
            return
        require(claimed == {load.release}, "list lacks a release that loads", detail)

    def check_used_by(self):
        stored = {version["id"] for version in self.listed["versions"]}
        on_disk = {
            name.split("/")[1]
            for home in self.state.homes.values()
            for name in home
            if name.startswith("store/") and name.endswith("/manifest.json") and ".cudnnctl-new" not in name
        }
        require(stored == on_disk, "list and the store differ", f"{stored} and {on_disk}")

        used = {(version["id"], self.slot_of(use)) for version in self.listed["versions"] for use in version["used_by"]}
        in_effect = {
            (row["release"], self.slot_of(row))
            for row in self.listed["places"]
            if row["in_effect"] and row["release"] in stored
        }
        require(used == in_effect, "used_by and places differ", f"{used} and {in_effect}")

    # A command does what it says, and no more.

    def dangling(self, state):
        paths = self.computer.search_paths
        folders = {folder for scope in SCOPES for folder in paths.stored_folders(state.paths[scope])}
        root = f"{self.computer.host.root}/"
        homes = {f"{root}{home}/{name}" for home, scan in state.homes.items() for name in scan}
        return folders - homes

    def check_effect(self, command, result, before, loaded):
        place = command.place
        if not result.get("changed") and not result.get("rolled_back"):
            is_same = (self.state.places, self.state.paths) == (before.places, before.paths)
            require(is_same or before.is_interrupted, "a command changed something and denied it", result)
        if "error" in result:
            return

        if not before.is_interrupted:
            new = self.dangling(self.state) - self.dangling(before)
            require(not new, "a search path was led to nothing", new)
        if not before.is_interrupted and command.name != "undo":
            harmed = {slot for slot in loaded if not loaded[slot].items() <= self.loads[slot].items()}
            require(harmed <= {place, *self.repaired}, "another place loads something else", harmed)

        if command.folder or place not in self.loads:
            return
        if command.name in ("install", "use"):
            version = command.words[1].removesuffix(".zip")
            load = self.loads[place].get(major_of(version))
            require(load and load.release == version and load.whole, "what was placed does not load", load)
        if command.name == "unuse":
            left = {load.release for load in self.loads[place].values()} - {None}
            if not command.words[1].startswith("--"):
                left &= {command.words[1]}
            require(not left, "what was taken out still loads", left)

    # The way back.

    def check_restored(self):
        """Each place is as the user would have it, but for the originals that were given up."""
        for slot, place in self.computer.places.items():
            found = self.state.places[slot]
            missing = [name for name, original in place.originals.items() if found.get(name) != original]
            missing = [name for name in missing if place.original_behind(name) not in place.given_up]
            require(not missing, "an original is not restored", f"{slot}: {missing}")
            # `undo` may put one back that the user has replaced since.
            extra = [
                name
                for name, content in found.items()
                if place.originals.get(name) != content and (name, content) not in self.computer.ever_written
            ]
            require(not extra, "a trace is left", f"{slot}: {extra}")
        own = self.computer.search_paths.own
        require(self.state.paths == own, "a search path is not restored", f"{own} became {self.state.paths}")

    def check_no_trace(self):
        self.check_restored()
        left = [str(home) for home in self.computer.homes.values() if home.exists()]
        left += set(os.listdir(self.computer.desk)) - set(self.computer.places)
        left += os.listdir(self.computer.host.root / "temp")
        left += [name for top in ("user", "etc") for name in files.scan(self.computer.host.root / top) if "cud" in name]
        left += [load.release for loads in self.loads.values() for load in loads.values() if load.release]
        require(not left, "a trace is left", f"{left} {self.state.homes}")
