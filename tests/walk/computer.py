"""The computer that a walk happens on, and what its user does there without cudnnctl."""

import copy
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from support import frameworks, pythons
from support import standins as st
from support.archives import pack
from support.hosts import write
from walk import files

MAJORS = (7, 9)
CUDA = {7: "10.1", 9: "12"}
# cudnnctl's releases and the user's own never share a version, so a library's bytes tell whose it is.
ARCHIVED = {7: ["7.6.3", "7.6.4", "7.6.5"], 9: ["9.1.0", "9.5.0"]}
MIRRORED = "9.40.0"
USERS_OWN = {7: ["7.6.0", "7.6.1"], 9: ["9.2.0"]}

# The folders that places are made in, moved to and copied to. t1 is where NVIDIA's installer puts a toolkit.
SLOTS = {"python": ["p1", "p2", "p3"], "program": ["a1", "a2", "a3"], "toolkit": ["t1", "t2"]}
KINDS = {slot: kind for kind, slots in SLOTS.items() for slot in slots}
FLAVOURS = {
    "python": ["bare", "torch", "onnxruntime"],
    "program": ["brings-7", "brings-9", "lacks-9"],
    "toolkit": ["cuda-10", "cuda-12"],
}


def major_of(version):
    return int(version.split(".")[0])


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@dataclass
class Place:
    slot: str
    flavour: str
    folder: Path
    # What it would hold if cudnnctl had never run, by relative path.
    originals: dict = field(default_factory=dict)
    # The originals whose backups the user has given up.
    given_up: set = field(default_factory=set)
    # The originals that make up its own cuDNN.
    own_cudnn: set = field(default_factory=set)

    @property
    def kind(self):
        return KINDS[self.slot]

    @property
    def major(self):
        """Of the cuDNN that suits it; None when any does."""
        if self.flavour == "bare":
            return None
        return 7 if self.flavour in ("brings-7", "cuda-10") else 9

    def original_behind(self, name):
        """The file that an original link leads to."""
        while self.originals[name].startswith(files.LINK):
            name = os.path.join(os.path.dirname(name), self.originals[name].removeprefix(files.LINK))
        return name


class Computer:
    def __init__(self, host, search_paths, mirror):
        self.host, self.search_paths = host, search_paths
        self.desk = host.root / "用户 files"
        self.supplies = host.root / "supplies"
        self.homes = {"home": host.home, "machine-home": host.root / "machine-home"}
        self.probe_name = "probe.exe" if host.windows else "probe"
        self.libraries = {}  # the version of each library, by its digest
        self.users_files = {}  # for each digest of a file of the user's, its name and version

        options = [] if host.windows else ["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]
        self.probe = st.compiled(host.system, (Path(__file__).parent / "probe.c").read_text(), *options)
        st.put(self.supplies, {self.probe_name: self.probe})
        self.venv = pythons.venv(host, self.supplies / "venv")
        for version in (*ARCHIVED[7], *ARCHIVED[9]):
            pack(self.supplies / f"{version}.zip", self.release(version))
        mirror.add_archive("cudnn", MIRRORED, "cudnn", f"{MIRRORED}.1", host.system, self.release(MIRRORED), "12")

    def release(self, version):
        """As with real releases, and unlike the stand-ins', no library has the bytes of another version's."""
        contents = st.release(self.host.system, version, CUDA[major_of(version)])
        for name, content in contents.items():
            if isinstance(content, bytes) and name.endswith((".dll", version)):
                contents[name] = content + version.encode()
                self.libraries[files.digest(contents[name])] = version
        return contents

    def reset(self):
        for folder in (self.desk, self.folder("t1"), *self.homes.values()):
            remove(folder)
        for name in ("user", "etc", "temp"):
            for path in self.host.root.glob(f"{name}/*"):
                remove(path)
        self.desk.mkdir()
        self.search_paths.reset()
        self.places = {}
        self.replaced_by_user = set()
        self.ever_written = set()
        self.serial = 0
        files.digests.clear()

    def folder(self, slot):
        if slot == "t1":
            return self.host.toolkits / ("v10.1" if self.host.windows else "cuda-10.1")
        return self.desk / slot

    def target(self, slot):
        return self.folder(slot) / ".venv" if KINDS[slot] == "python" else self.folder(slot)

    def argument(self, word):
        if word == "t1" and not self.host.windows:
            return "/usr/local/cuda-10.1"
        if word in KINDS:
            return self.target(word)
        return self.supplies / word if word.endswith(".zip") else word

    def environment(self, folder):
        def moved(path):
            return folder / ".venv" / path.relative_to(self.venv.folder)

        return pythons.Environment(self.host, folder / ".venv", moved(self.venv.python), moved(self.venv.site))

    def library_folder(self, place):
        """Where the user's own cuDNN goes."""
        if place.kind == "program":
            return place.folder
        if place.kind == "toolkit":
            return place.folder / ("bin" if self.host.windows else "lib64")
        site = self.environment(place.folder).site
        if not self.host.windows:
            return site / "nvidia/cudnn/lib"
        return site / ("torch/lib" if place.flavour == "torch" else "nvidia/cudnn/bin")

    def change_ids(self):
        ids = []
        for prefix, home in zip(("", "m"), self.homes.values(), strict=True):
            ids += [f"{prefix}{int(record.parent.name)}" for record in sorted(home.glob("journal/*/change.json"))]
        return ids

    def change_folder(self, change):
        home = self.homes["machine-home" if change.startswith("m") else "home"]
        return home / f"journal/{int(change.removeprefix('m')):06}"

    def template(self, flavour):
        """A place of that flavour, but for its cuDNN."""
        folder, system = self.supplies / flavour, self.host.system
        if folder.exists():
            return folder

        if flavour in FLAVOURS["toolkit"]:
            st.toolkit(self.host, "10.1" if flavour == "cuda-10" else "12.4", folder)
        elif flavour in FLAVOURS["program"]:
            major = int(flavour[-1])
            cudart = st.cuda_names(system, CUDA[major])["cudart"]
            st.program(self.host, folder, [st.cudnn_name(system, major), cudart], runpath="$ORIGIN")
            st.put(folder, {self.probe_name: self.probe} | st.cuda_libraries(system, CUDA[major]))
        else:
            environment = self.environment(folder)
            shutil.copytree(self.venv.folder, environment.folder, symlinks=True)
            if flavour == "torch":
                for library in frameworks.pytorch(environment, bundled=USERS_OWN[9][0]).glob("*cudnn*"):
                    library.unlink()
            elif flavour == "onnxruntime":
                frameworks.onnxruntime(environment)
                frameworks.pip_cuda(environment)
        return folder

    def own_release(self, place):
        """The files of a cuDNN of the user's, by path, with bytes that no other file has had."""
        self.serial += 1
        versions = USERS_OWN[place.major]
        version, libraries = versions[self.serial % len(versions)], self.library_folder(place)
        if place.kind == "toolkit":
            folders = (f"{libraries.name}/", "include/", "lib/x64/")
            contents = st.release(self.host.system, version, CUDA[place.major], folders=folders)
            contents = {place.folder / name: content for name, content in contents.items()}
        else:
            contents = st.cudnn(self.host.system, version, CUDA[place.major])
            contents = {libraries / name: content for name, content in contents.items()}

        for path, content in contents.items():
            if isinstance(content, bytes):
                contents[path] = content + f"// {path.name} {self.serial}\n".encode()
                self.users_files[files.digest(contents[path])] = f"{path.name} {version}"
        return contents

    def note_original(self, place, path):
        relative = path.relative_to(place.folder)
        place.originals[str(relative)] = files.identity(path)
        place.originals |= {str(parent): files.FOLDER for parent in relative.parents[:-1]}
        place.given_up.discard(str(relative))
        self.ever_written.add((str(relative), files.identity(path)))

    # What the user does. Each does nothing where it makes no sense, so that any step can be left out of a walk.

    def create(self, slot, flavour):
        if slot in self.places:
            return
        place = self.places[slot] = Place(slot, flavour, self.folder(slot))
        shutil.copytree(self.template(flavour), place.folder, symlinks=True)
        place.originals = files.scan(place.folder)
        if flavour in ("torch", "brings-7", "brings-9", "cuda-10"):
            self.upgrade(slot, "replacing")

    def upgrade(self, slot, manner):
        """pip deletes the files that it installed and writes new ones. An installer may write into what is there."""
        place = self.places.get(slot)
        if not place or not place.major:
            return
        contents = self.own_release(place)
        for relative in place.own_cudnn:
            self.replaced_by_user.add(place.originals.pop(relative))
            if place.folder / relative not in contents:
                (place.folder / relative).unlink(missing_ok=True)

        for path, content in contents.items():
            if manner == "overwriting" and isinstance(content, bytes) and files.is_file(files.identity(path)):
                path.chmod(0o755)
                path.write_bytes(content)
            else:
                st.put(path.parent, {path.name: content})
            self.note_original(place, path)
        place.own_cudnn = {str(path.relative_to(place.folder)) for path in contents}

    def add_torch(self, slot):
        place = self.places.get(slot)
        if not place or place.flavour != "bare":
            return
        place.flavour = "torch"
        for relative, found in files.scan(self.template("torch")).items():
            if relative not in place.originals and found != files.FOLDER:
                content = (self.template("torch") / relative).read_bytes()
                self.note_original(place, write(place.folder / relative, content))
        self.upgrade(slot, "replacing")

    def start_python(self, slot):
        """It leaves byte code behind."""
        if slot in self.places:
            self.environment(self.folder(slot)).says("pass")

    def copy(self, slot, new_slot):
        if slot not in self.places or new_slot in self.places:
            return
        shutil.copytree(self.folder(slot), self.folder(new_slot), symlinks=True)
        place = self.places[new_slot] = copy.deepcopy(self.places[slot])
        place.slot, place.folder = new_slot, self.folder(new_slot)

    def move(self, slot, new_slot):
        if slot not in self.places or new_slot in self.places:
            return
        self.folder(new_slot).parent.mkdir(parents=True, exist_ok=True)
        os.rename(self.folder(slot), self.folder(new_slot))
        place = self.places[new_slot] = self.places.pop(slot)
        place.slot, place.folder = new_slot, self.folder(new_slot)

    def delete(self, name):
        """A place, a home, or the store in one."""
        if name in self.places:
            self.replaced_by_user |= set(self.places.pop(name).originals.values())
            remove(self.folder(name))
        elif name not in KINDS:
            remove(self.host.root / name)

    def edit_path(self):
        self.serial += 1
        self.search_paths.edit(self.serial)

    def delete_outputs(self):
        """A lock, and what `flags -o` wrote, belong to the user."""
        remove(self.desk / "cudnn.pc")
        for place in self.places.values():
            remove(place.folder / "cudnnctl.lock")
