"""`list` counts all the disk that cudnnctl holds, and `clean` frees what nothing needs."""

import pytest
from support import frameworks, places_of_use, pythons
from support import standins as st
from support.hosts import tree, write
from support.stores import store


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def disk(host):
    return host.run("list").json["disk"]


def test_the_users_originals_are_kept_and_the_rest_is_freed(host):
    place = places_of_use.toolkit(host)
    original = place.files()
    store(host, "9.5.0", "9.6.0", "9.8.0")
    write(host.home / "cache/download", "x" * 1000)
    place.use("9.5")
    place.use("9.6")
    host.run("remove", "9.8", "--yes")
    sizes = {"store": size_of(host.home / "store"), "cache": 1000, "backups": size_of(host.home / "journal")}
    assert disk(host) == sizes | {"total": size_of(host.home)}

    host.refused("needs-confirmation", "clean")
    planned = host.run("clean", "--dry-run").json
    assert disk(host)["total"] == sum(sizes.values())
    cleaned = host.run("clean", "--yes").json
    assert cleaned["items"] == planned["items"]
    assert [(item["kind"], item["change"]) for item in cleaned["items"]] == [
        ("cache", None),
        ("backups", "5"),
        ("backups", "6"),
    ]
    # A record's state is a few letters shorter once its backups are gone.
    assert abs(sum(sizes.values()) - size_of(host.home) - cleaned["freed"]) < 10
    assert not host.run("clean", "--yes").json["changed"]

    host.run("clean", "--all", "--yes")
    assert [version["cudnn"] for version in host.run("list").json["versions"]] == place.listed() == ["9.6.0"]
    place.unuse()
    assert place.files() == original
    host.run("clean", "--all", "--yes")
    assert not host.home.exists() and not (host.root / "machine-home").exists()


def test_the_originals_of_a_place_that_was_moved_are_kept(linux):
    place = places_of_use.program(linux)
    original = place.files()
    store(linux, "9.5.0")
    place.use("9.5")
    moved = place.moved()
    place.folder.mkdir()
    assert linux.run("clean", "--yes").json["items"] == []
    moved.unuse()
    assert moved.files() == original


def test_what_half_an_undo_leaves_is_counted_and_freed(linux):
    environment = pythons.venv(linux)
    bundled = frameworks.pytorch(environment)
    placed = st.cudnn("linux", "9.5.0")
    old_size = sum(path.stat().st_size for path in bundled.glob("libcudnn*") if path.read_bytes() != placed[path.name])
    store(linux, "9.5.0")
    linux.run("use", "9.5", "--for", environment.folder, "--replace-bundled", "--yes", "--no-verify")
    st.put(bundled, st.cudnn("linux", "9.8.0"))
    linux.run("undo", "--keep-changed", "--yes")
    files = tree(environment.folder)

    assert linux.run("history").json["changes"][-1]["backup_size"] == old_size < disk(linux)["backups"]
    assert linux.run("clean", "--yes").json["freed"] == old_size
    assert linux.run("history").json["changes"][-1]["backup_size"] == 0
    assert tree(environment.folder) == files


def test_other_files_in_the_home_folder_stay(linux):
    store(linux, "9.5.0")
    mine = [write(linux.home / name, "mine") for name in ("notes.txt", "python/mine.py", "store/mine.txt")]
    linux.run("clean", "--all", "--yes")
    assert sorted(path for path in linux.home.rglob("*") if path.is_file()) == sorted(mine)


def test_a_pinned_version_is_kept_by_clean_and_named_by_remove(linux):
    store(linux, "9.5.0", "9.6.0")
    project = linux.cwd = write(linux.root / "project/main.py").parent
    linux.run("use", "9.5")
    linux.cwd = linux.root
    for _ in range(2):
        linux.run("clean", "--all", "--yes")
        assert [version["cudnn"] for version in linux.run("list").json["versions"]] == ["9.5.0"]
    assert str(project) in linux.run("remove", "9.5", "--dry-run").json["notes"][0]


@pytest.mark.parametrize("left", [[], ["cudnn.cudnnctl-new"]])
def test_what_a_kill_left_of_an_accepted_licence_goes_too(linux, left):
    (linux.home / "licences").mkdir(parents=True)
    for name in left:
        write(linux.home / "licences" / name)
    linux.run("clean", "--all", "--yes")
    assert not linux.home.exists()
