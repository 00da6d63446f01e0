"""list, remove, history and undo."""

import json
import shutil
import subprocess

import pytest
from support import standins
from support.archives import pack
from support.hosts import tree, write


@pytest.fixture
def app(host):
    folder = standins.program(host, host.root / "app", runpath="$ORIGIN").parent
    return standins.put(folder, standins.cudnn(host.system, "9.1.0"))


def store(host, version="9.5.0", cuda="12", *words):
    return host.run(
        "install", pack(host.root / f"{version}.zip", standins.release(host.system, version, cuda)), "--yes", *words
    ).json


def uses(host):
    return {item["cudnn"]: [use["change"] for use in item["used_by"]] for item in host.run("list").json["versions"]}


def test_versions_stand_side_by_side_and_one_in_use_stays(host, app):
    assert "nothing uses it yet" in store(host)["notes"][0]
    store(host, "8.9.4")
    store(host, "9.7.1")
    assert host.run("use", "9", "--for", app, "--yes").json["release"]["cudnn"] == "9.7.1"
    assert uses(host) == {"8.9.4": [], "9.5.0": [], "9.7.1": ["4"]}
    assert "unuse 9.7 --for" in host.refused("in-use", "remove", "9.7", "--yes")["hint"]
    host.refused("several-releases", "remove", "9", "--yes")
    host.refused("not-stored", "use", "9.6", "--for", app)
    host.refused("in-use", "undo", "3", "--yes")
    host.refused("needs-confirmation", "remove", "8.9")
    host.run("remove", "8.9", "--yes")
    assert "8.9.4" not in uses(host)
    host.run("undo", "--yes")
    host.run("verify", "--with", "8.9", "--up-to", "load")
    assert [item["state"] for item in host.run("history").json["changes"]] == ["applied"] * 4 + ["undone"]


def test_forgetting_frees_the_saved_files(host):
    store(host)
    change = host.run("remove", "9.5", "--yes").json["change"]
    host.run("history", "--forget", change, "--yes")
    assert not list(host.home.rglob("*cudnn*9*"))
    host.refused("nothing-to-undo", "undo", change, "--yes")


def test_two_cuda_builds_need_a_choice(host, app):
    store(host, cuda="11")
    store(host)
    host.refused("several-variants", "use", "9.5", "--for", app, "--yes")
    assert host.run("use", "9.5", "--cuda", "11", "--for", app, "--yes").json["release"]["cuda"] == "11"


def test_replacing_files_needs_a_yes(host, app):
    store(host)
    host.refused("needs-confirmation", "use", "9.5", "--for", app)


def test_undo_spares_what_the_user_changed(host, app):
    before = tree(app)
    store(host, "9.5.0", "12", "--for", app)
    name = standins.cudnn_name(host.system, 9, "ops")
    write(app / name, "mine")
    assert name in host.refused("changed-since", "undo", "--yes")["message"]
    host.run("undo", "--yes", "--keep-changed")
    assert (app / name).read_text() == "mine"
    assert {key for key in before | tree(app) if before.get(key) != tree(app).get(key)} == {name}
    assert next(host.home.rglob(f"backup/*{name}")).read_bytes() == standins.cudnn(host.system, "9.1.0")[name]


def test_changes_to_one_place_are_undone_in_order(host, app):
    before = tree(app)
    store(host, "9.5.0", "12", "--for", app)
    store(host, "9.7.1", "12", "--for", app)
    assert "undo 2" in host.refused("changed-since", "undo", "1", "--yes")["hint"]
    host.run("undo", "--yes")
    host.run("undo", "--yes")
    assert tree(app) == before
    host.refused("nothing-to-undo", "undo", "--yes")


def test_a_release_that_another_place_uses_stays_stored(host, app):
    store(host, "9.5.0", "12", "--for", app)
    other = standins.program(host, host.root / "other", runpath="$ORIGIN")
    host.run("use", "9.5", "--for", other)
    host.run("undo", "1", "--yes")
    assert uses(host) == {"9.5.0": ["2"]}


def test_a_target_that_is_gone(host, app):
    store(host, "9.5.0", "12", "--for", app)
    shutil.rmtree(app)
    host.refused("target-gone", "undo", "--yes")
    host.run("remove", "9.5", "--yes")


def test_a_damaged_store_is_never_placed_and_can_be_repaired(host, app):
    folder = host.home / "store" / store(host)["release"]["id"]
    victim = max(folder.rglob("*cudnn_heuristic*9*[l0]"))
    write(victim, victim.read_bytes()[:-1] + b"\x01")
    assert host.run("verify", "--with", "9.5", status=1).codes("error") == ["store-damaged"]
    before = tree(app)
    assert host.run("use", "9.5", "--for", app, "--yes", status=1).error["code"] == "store-damaged"
    assert tree(app) == before
    store(host)
    host.run("use", "9.5", "--for", app, "--yes")
    assert uses(host) == {"9.5.0": ["3"]}


@pytest.mark.parametrize("state", ["applying", "undoing"])
def test_an_interrupted_change_is_settled_by_the_next_one(host, app, state):
    before = tree(app)
    store(host, "9.5.0", "12", "--for", app)
    record = host.home / "journal/000001/change.json"
    write(record, json.dumps(json.loads(record.read_text()) | {"state": state}))
    # As if stopped between moving the old file aside and renaming the new one in.
    placed = app / standins.cudnn_name(host.system, 9, "cnn")
    placed.rename(f"{placed}.cudnnctl-new")
    assert "interrupted" in store(host, "8.9.4")["notes"][0]
    assert tree(app) == before and uses(host) == {"8.9.4": []}


def test_records_that_cannot_be_read(host):
    store(host)
    store(host, "8.9.4")
    record = host.home / "journal/000002/change.json"
    write(record, json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "newer" in host.refused("journal-damaged", "undo", "--yes")["message"]
    write(record, "{")
    assert [item["state"] for item in host.run("history").json["changes"]] == ["applied", "damaged"]


def test_a_store_on_another_volume(linux):
    root, libraries = standins.toolkit(linux, root=linux.root / "cuda")
    standins.put(root, standins.release("linux", "9.1.0", folders=("lib64/", "include/", "")))
    if not linux.mounts:
        pytest.skip("needs a mount namespace")
    # A bind mount is another volume to rename and link.
    linux.home.mkdir()
    linux.mounts[str(linux.home)] = linux.home
    before = tree(root)
    store(linux, "9.5.0", "12", "--toolkit", root)
    linux.run("undo", "--yes")
    assert tree(root) == before and (libraries / "libcudnn.so").is_symlink()


def test_commands_at_once_take_turns(host):
    paths = [pack(host.root / f"{minor}.zip", standins.release(host.system, f"9.{minor}.0")) for minor in (1, 5, 1, 5)]
    children = [
        subprocess.Popen(
            host.command(host.program, "install", path, "--yes"), env=host.variables(), stdout=subprocess.DEVNULL
        )
        for path in paths
    ]
    assert [child.wait() for child in children] == [0] * 4
    assert len(host.run("history").json["changes"]) == 2
