"""One place cannot harm another, and other users can read what is put in a place that they can read."""

from support import places_of_use, pythons
from support import standins as st
from support.archives import pack
from support.stores import store

HOLD = "import ctypes, os, sys; ctypes.CDLL(sys.argv[1]); print('PID', os.getpid(), flush=True); input()"


def two_environments(host):
    store(host, "9.5.0", "9.6.0")
    places = [places_of_use.python(host, host.root / name) for name in ("v", "v2")]
    for place in places:
        place.use("9.5")
    return places


def test_damage_stays_where_it_was_done(host):
    first, second = two_environments(host)
    first.use("9.6")
    with second.file("ops").open("ab") as file:
        file.write(b"damage")

    host.run("undo", "--yes")
    assert first.file("ops").read_bytes() == st.cudnn(host.system)[first.file("ops").name]
    listing = host.run("list").json
    assert [version["problem"] for version in listing["versions"]] == [None, None]
    assert [host.same(item["path"], second.folder) for item in listing["places"] if item["problem"]] == [True]
    second.use("9.5")
    assert [item["problem"] for item in host.run("list").json["places"]] == [None, None]


def test_a_loaded_library_holds_up_only_its_own_place(windows):
    busy, idle = two_environments(windows)
    with windows.hold(busy.folder / "Scripts/python.exe", "-c", HOLD, busy.file().name) as process:
        assert process
        windows.refused("file-in-use", "unuse", *busy.words, "--yes")
        windows.run("undo", "--yes")
    assert (busy.loads(), idle.loads()) == (90500, None)


def test_switching_back_reuses_the_places_own_copy_and_no_other(host):
    first, _ = two_environments(host)
    own = first.file("ops").stat().st_ino
    assert first.file("ops").stat().st_nlink == 1
    for version in ("9.6", "9.5", "9.6", "9.5"):
        first.use(version)
    assert first.file("ops").stat().st_ino == own and first.loads() == 90500

    moved = first.moved()
    again = places_of_use.python(host, first.folder)
    again.use("9.5")
    assert again.file("ops").stat().st_ino != moved.file("ops").stat().st_ino == own


def test_a_strict_umask_does_not_hide_the_files_from_others(isolated):
    linux = isolated
    linux.setup.append("umask 077")
    store(linux, "9.5.0")
    for place in (places_of_use.python(linux), places_of_use.toolkit(linux)):
        for path in (place.folder, *place.folder.rglob("*")):
            if path.is_dir():
                path.chmod(0o755)
        before = place.files()
        place.use("9.5")
        added = [place.folder / name for name, state in place.files().items() if before.get(name) != state]
        assert added and [path for path in added if ~path.stat().st_mode & (0o055 if path.is_dir() else 0o044)] == []


def test_list_sees_damage_that_keeps_a_large_files_size(linux):
    files = st.release("linux")
    name = "lib/libcudnn_ops.so.9.5.0"
    linux.run("install", pack(linux.root / "a.zip", files | {name: files[name] + bytes(2**21)}), "--yes")
    for place in (places_of_use.python(linux), places_of_use.toolkit(linux)):
        place.use("9.5")
        assert linux.run("list").json["places"][0]["problem"] is None
        with place.file("ops").open("r+b") as file:
            file.write(b"damage")
        assert linux.run("list").json["places"][0]["problem"]


def test_a_version_that_a_running_program_has_loaded_stays(host):
    store(host, "9.5.0")
    python = pythons.venv(host).python
    with host.hold(python, "-c", HOLD, next(host.home.glob(f"store/*/*/{st.cudnn_name(host.system, 9)}"))) as process:
        assert process
        host.refused("file-in-use", "remove", "9.5", "--yes")
        if not host.windows:
            assert process in host.refused("file-in-use", "undo", "--yes")["message"]
            host.run("clean", "--all", "--yes")
    host.run("remove", "9.5", "--yes")
