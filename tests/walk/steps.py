"""A step is a line of text, so a walk can be printed, shortened and replayed.

create p1 torch                        a method of Computer, and its arguments
cudnnctl use 9.5.0 --for p1            p1 stands for that place's path
in p1 kill 12 cudnnctl use 9.5.0       in that folder, and killed at its twelfth changing call
way-back                               the documented commands that leave no trace
"""

from dataclasses import dataclass

from walk.computer import ARCHIVED, FLAVOURS, KINDS, MIRRORED, SLOTS, major_of

WAY_BACK = "way-back"


@dataclass
class Command:
    words: list
    folder: str | None = None
    kill_at: int | None = None

    @classmethod
    def parse(cls, line):
        manner, _, words = line.partition("cudnnctl ")
        manner = dict(zip(manner.split()[::2], manner.split()[1::2], strict=True))
        return cls(words.split(), manner.get("in"), int(manner["kill"]) if "kill" in manner else None)

    @property
    def name(self):
        return self.words[0]

    @property
    def place(self):
        """The slot or the scope that it names, or else the project that it runs in."""
        for word in self.words:
            if word in KINDS or word in ("--user", "--machine"):
                return word.removeprefix("--")
        return self.folder


def naming(slot):
    return f"--toolkit {slot}" if KINDS[slot] == "toolkit" else f"--for {slot}"


class Chooser:
    """Mostly steps that make sense on the computer as it is, and some that do not."""

    def __init__(self, random, computer):
        self.random, self.computer = random, computer
        self.weights = {
            self.install: 17,
            self.use: 17,
            self.unuse: 10,
            self.undo: 14,
            self.remove: 5,
            self.recover: 3,
            self.forget: 3,
            self.clean: 3,
            self.project: 6,
            self.flags: 1,
            self.fix: 1.5,
        }
        self.deeds = {self.create: 3, self.relocate: 9, self.upgrade: 5, self.delete: 3, self.other_deed: 2}

    def beginning(self):
        """A few places, so that steps often meet."""
        return [self.creation(slot) for slot in self.random.sample(["p1", "p2", "a1", "a2", "t1"], 3)]

    def next_lines(self):
        if self.chance(0.2):
            return [self.pick(self.deeds)()]

        line = self.pick(self.weights)()
        if not self.chance(0.25):
            return [line]
        # Commands make from ten calls to two hundred.
        call = self.random.randint(1, self.random.choice([12, 25, 50, 50, 150]))
        killed = line.replace("cudnnctl", f"kill {call} cudnnctl")
        return [killed, line] if self.chance(0.5) else [killed]

    def chance(self, share):
        return self.random.random() < share

    def pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def sometimes(self, share, flag):
        return f" {flag}" if self.chance(share) else ""

    def slot(self, *kinds):
        slots = [slot for slot in KINDS if not kinds or KINDS[slot] in kinds]
        return self.random.choice([slot for slot in slots if slot in self.computer.places] or slots)

    def version(self, slot=None):
        place = self.computer.places.get(slot)
        if place and place.major and self.chance(0.85):
            return self.random.choice(ARCHIVED[place.major])
        return self.random.choice(ARCHIVED[7 if self.chance(0.75) else 9])

    def stored(self, slot=None):
        """The stored versions that suit that place."""
        names = sorted(path.name.split("-")[1] for path in self.computer.host.home.glob("store/cudnn-*"))
        versions = [".".join(name.split(".")[:3]) for name in names]
        place = self.computer.places.get(slot)
        if place and place.major:
            return [version for version in versions if major_of(version) == place.major]
        return versions

    def stored_version(self, slot=None):
        if self.stored(slot) and self.chance(0.95):
            return self.random.choice(self.stored(slot))
        return self.version(slot)

    def destination(self):
        """A slot or None, and the words for it."""
        if self.chance(0.25):
            return None, "--user" if self.chance(0.7) else "--machine"
        slot = self.slot()
        place = self.computer.places.get(slot)
        if place and place.flavour == "torch":
            return slot, naming(slot) + self.sometimes(0.8, "--replace-bundled")
        return slot, naming(slot)

    def install(self):
        if self.chance(0.05):
            return f"cudnnctl install {MIRRORED} --cuda 12 --accept-license --no-verify"
        if self.chance(0.15):
            return f"cudnnctl install {self.version()}.zip --no-verify"
        slot, words = self.destination()
        return f"cudnnctl install {self.version(slot)}.zip {words} --no-verify"

    def use(self):
        slot, words = self.destination()
        if not self.stored(slot) and self.chance(0.8):
            return self.install()
        return f"cudnnctl use {self.stored_version(slot)} {words}{self.sometimes(0.98, '--no-verify')}"

    def unuse(self):
        slot, words = self.destination()
        version = self.sometimes(0.25, self.stored_version(slot))
        return f"cudnnctl unuse{version} {words.removesuffix(' --replace-bundled')}"

    def change(self):
        return self.random.choice(self.computer.change_ids()[-self.random.choice([3, 10]) :] or ["1"])

    def undo(self):
        return f"cudnnctl undo{self.sometimes(0.4, self.change())}{self.sometimes(0.35, '--keep-changed')}"

    def remove(self):
        return f"cudnnctl remove {self.stored_version()}"

    def recover(self):
        return f"cudnnctl recover{self.sometimes(0.4, '--keep-changed')}"

    def forget(self):
        return f"cudnnctl history --forget {self.change()}"

    def clean(self):
        return f"cudnnctl clean{self.sometimes(0.3, '--all')}"

    def project(self):
        slot = self.slot("python")
        version = self.stored_version(slot)
        choices = [f"use {version}", f"lock --with {version} --offline"]
        if (self.computer.folder(slot) / ".cudnnctl-version").exists():
            choices.append("unuse")
        if (self.computer.folder(slot) / "cudnnctl.lock").exists():
            choices += ["sync --offline"] * 4
        return f"in {slot} cudnnctl {self.random.choice(choices)}"

    def flags(self):
        return f"cudnnctl flags --pkg-config --with {self.stored_version()} -o cudnn.pc"

    def fix(self):
        return f"cudnnctl fix {self.slot('python', 'program')} --accept-license"

    def creation(self, slot):
        flavours = FLAVOURS[KINDS[slot]]
        return f"create {slot} {flavours[0] if self.chance(0.4) else self.random.choice(flavours)}"

    def create(self):
        return self.creation(self.random.choice(list(KINDS)))

    def relocate(self):
        slot = self.slot()
        free = [other for other in SLOTS[KINDS[slot]] if other not in self.computer.places]
        if not free:
            return f"delete {slot}"
        return f"{self.random.choice(['move', 'move', 'copy'])} {slot} {self.random.choice(free)}"

    def upgrade(self):
        return f"upgrade {self.slot()} {self.random.choice(['replacing', 'overwriting'])}"

    def delete(self):
        return "delete " + self.pick({self.slot(): 4, "home/store": 3, "home": 2, "machine-home": 1})

    def other_deed(self):
        slot = self.slot("python")
        return self.random.choice([f"add-torch {slot}", f"start-python {slot}", "edit-path", "edit-path"])
