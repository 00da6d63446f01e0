"""`unuse` takes cudnnctl out of an environment, a program's folder or a toolkit, whatever has happened since."""

import json
import re
import shutil

import pytest
from released.states import lay, user_files
from support import frameworks, places_of_use, pythons
from support import standins as st
from support.hosts import tree, write
from support.places_of_use import as_restored
from support.stores import store

RECEIPT = ".cudnnctl-receipt.json"


def switched(place):
    """Returns the place's files from before."""
    original = place.files()
    store(place.host, "9.5.0", "9.6.0")
    place.use("9.5")
    place.use("9.6")
    return original


def test_it_restores_the_place_and_can_be_undone(place):
    host = place.host
    original = switched(place)
    assert (place.loads(), place.listed()) == (90600, ["9.6.0"])
    placed = place.files()

    host.refused("needs-confirmation", "unuse", *place.words)
    assert place.unuse("--dry-run")["steps"] and place.files() == placed
    assert not place.unuse("9.5")["changed"] and not place.unuse("8")["changed"]
    result = place.unuse("9.6")
    assert (result["left_alone"], result["not_restored"]) == ([], [])
    assert place.files() == original
    assert (place.loads(), place.listed()) == (place.own_version, [])
    assert not place.unuse()["changed"]

    host.run("undo", "--yes")
    assert (place.loads(), place.listed()) == (90600, ["9.6.0"])
    host.run("undo", "--yes")
    host.run("undo", "--yes")
    assert place.files() == original


def test_after_a_copy_and_a_move(place):
    original = switched(place)
    copy = place.copied()
    moved = place.moved()
    for other in (copy, moved):
        assert other.listed() == ["9.6.0"]
        copies = place.host.run("doctor", other.folder, status=None).json["copies"]
        ours = [item for item in copies if place.host.same(item["path"], other.file().parent)]
        assert "cudnnctl" in ours[0]["owner"]
        assert place.host.run("unuse", other.folder, "--yes").json["not_restored"] == []
        assert other.files() == original


@pytest.mark.parametrize("loss", ["forgotten", "deleted"])
def test_with_no_backup_it_says_so(place, loss):
    original = switched(place)
    if loss == "forgotten":
        place.host.run("history", "--forget", "3", "--yes")
    else:
        shutil.rmtree(place.host.home)
    assert [item["label"] for item in place.host.run("list", *place.words).json["places"]] == ["cuDNN 9.6.0"]

    result = place.unuse()
    files = place.files()
    lost = {name for name in original if name not in files}
    assert files == {name: original[name] for name in original.keys() - lost}
    assert {place.host.local(path) for path in result["not_restored"]} == {str(place.folder / name) for name in lost}
    assert bool(lost) == (place.kind != "python") == any("no backup" in note for note in result["notes"])
    assert place.loads() is None


def test_list_tells_the_truth_after_half_an_undo(host):
    place = places_of_use.python(host)
    original = switched(place)
    host.run("history", "--forget", "4", "--yes")
    host.run("undo", "3", "--keep-changed", "--yes")
    assert (place.loads(), place.listed()) == (None, [])
    assert [item["in_effect"] for item in host.run("list").json["places"]] == [False]
    place.unuse()
    assert place.files() == original


def test_one_version_of_two(host):
    place = places_of_use.python(host)
    original = place.files()
    store(host, "8.9.4", "9.5.0")
    place.use("8")
    place.use("9")
    place.unuse("8")
    assert (place.loads(), place.listed()) == (90500, ["9.5.0"])
    place.unuse("9")
    assert place.files() == original


def test_an_undo_is_not_held_up_by_a_later_receipt(linux):
    place = places_of_use.program(linux)
    original = place.files()
    store(linux, "8.9.4", "9.5.0")
    place.use("9")
    place.use("8")
    linux.run("history", "--forget", "4", "--yes")
    linux.run("undo", "3", "--yes")
    assert (place.loads(), place.listed()) == (90100, ["8.9.4"])
    place.unuse()
    assert place.files() == original


def test_an_application_that_upgraded_its_own_cudnn_keeps_it(host):
    place = places_of_use.program(host)
    switched(place)
    upgrade = st.cudnn(host.system, "9.8.0")
    st.put(place.folder, upgrade)
    assert place.listed() == []

    assert host.native(place.file("ops")) in place.unuse()["left_alone"]
    assert place.loads() == 90800
    assert {path.name for path in place.folder.glob("*cudnn*")} == set(upgrade)


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_frameworks_own_copy_comes_back_unless_pip_has_replaced_it(host, upgraded):
    environment = pythons.venv(host)
    bundled = frameworks.pytorch(environment)
    expected = tree(environment.folder)
    store(host, "9.5.0")
    host.run("use", "9.5", "--for", environment.folder, "--replace-bundled", "--yes", "--no-verify")
    if upgraded:
        st.put(bundled, st.cudnn(host.system, "9.8.0"))
        names = [str((bundled / name).relative_to(environment.folder)) for name in st.cudnn(host.system)]
        expected |= {name: tree(environment.folder)[name] for name in names}
    host.run("unuse", "--for", environment.folder, "--yes")
    assert as_restored(host, tree(environment.folder)) == as_restored(host, expected)


def test_a_portable_python_gets_its_path_file_back_with_no_backup(windows):
    environment = pythons.portable(windows, windows.root / "python_embeded")
    original = (environment.folder / "python311._pth").read_bytes()
    store(windows, "9.5.0")
    windows.run("use", "9.5", "--for", environment.folder, "--yes", "--no-verify")
    shutil.rmtree(windows.home)
    assert windows.run("unuse", environment.folder, "--yes").json["not_restored"] == []
    assert (environment.folder / "python311._pth").read_bytes() == original
    assert not list(environment.site.glob("*cudnnctl*"))


def test_the_hook_of_an_earlier_python_is_not_in_use_and_goes_too(linux):
    place = places_of_use.python(linux)
    switched(place)
    site = place.file().parents[2]
    site.parent.rename(site.parent.with_name("python3.8"))
    site.mkdir(parents=True)
    assert (place.loads(), place.listed()) == (None, [])
    place.unuse()
    assert not list(place.folder.rglob("*cudnnctl*"))


@pytest.mark.parametrize("text", ["", "{", '{"format": 1, "files": [{"path": "../victim"}]}'])
def test_a_damaged_receipt_is_made_good_from_the_journal(linux, text):
    place = places_of_use.program(linux)
    original = switched(place)
    write(place.folder / RECEIPT, text)
    place.unuse()
    assert place.files() == original


def test_a_receipt_cannot_name_a_file_outside_or_be_spoilt_by_an_older_program(linux):
    place = places_of_use.program(linux)
    switched(place)
    receipt = json.loads((place.folder / RECEIPT).read_text())
    victim = shutil.copy(place.file(), linux.root / "victim")
    front = next(item for item in receipt["files"] if item["path"] == place.file().resolve().name)
    write(place.folder / RECEIPT, json.dumps(receipt | {"format": 2}))
    linux.refused("newer-format", "unuse", *place.words, "--yes")
    linux.refused("newer-format", "use", "9.5", *place.words, "--yes")

    write(place.folder / RECEIPT, json.dumps(receipt | {"files": [front | {"path": "../victim"}]}))
    place.unuse()
    assert victim.exists()


def test_the_pin(host):
    store(host, "9.5.0")
    host.refused("usage", "unuse", "--yes")
    host.refused("usage", "unuse", "nine", "--user")
    pin = write(host.root / ".cudnnctl-version", "cuda@12.4\n")
    host.run("use", "9.5")
    host.run("unuse", "9", "--yes")
    assert "cuda@12.4" in pin.read_text() and "9.5" not in pin.read_text()
    host.run("unuse", "--yes")
    assert not pin.exists()


@pytest.mark.parametrize("fate", ["stays", "moves", "is copied"])
@pytest.mark.parametrize("name", ["hook-switched", "hook-by-fix", "program", "toolkit"])
def test_what_the_first_release_placed(request, linux, name, fate):
    state = lay(request, linux, name)
    elsewhere = state.target.with_name("elsewhere")
    if fate == "stays":
        elsewhere = state.target
    elif fate == "moves":
        state.target.rename(elsewhere)
    else:
        shutil.copytree(state.target, elsewhere, symlinks=True)

    assert linux.run("unuse", elsewhere, "--yes").json["not_restored"] == []
    if fate == "is copied":
        shutil.rmtree(state.target)
    elsewhere.rename(state.target)
    assert user_files(linux) == state.original_files


@pytest.mark.parametrize("name", ["hook", "toolkit"])
def test_what_the_first_release_placed_on_windows(request, windows, name):
    state = lay(request, windows, name)
    windows.run("unuse", state.target, "--yes")
    assert as_restored(windows, user_files(windows)) == as_restored(windows, state.original_files)


def test_an_upgraded_environment_that_keeps_its_earlier_python_still_uses_the_hook(linux):
    place = places_of_use.python(linux)
    switched(place)
    settings = place.folder / "pyvenv.cfg"
    write(settings, re.sub(r"version = .*", "version = 3.99.0", settings.read_text()))
    (place.folder / "lib/python3.99/site-packages").mkdir(parents=True)
    assert (place.loads(), place.listed()) == (90600, ["9.6.0"])


def test_undo_does_not_bring_back_the_folder_of_a_project_that_has_moved(linux):
    store(linux, "9.5.0", "9.6.0")
    linux.cwd = write(linux.root / "project/main.py").parent
    linux.run("use", "9.5")
    linux.run("use", "9.6")
    linux.cwd = linux.cwd.rename(linux.root / "moved")
    linux.refused("target-gone", "undo", "--yes")


def test_list_and_a_dry_run_name_a_change_that_was_interrupted(request, linux):
    lay(request, linux, "interrupted-apply")
    for words in (["list"], ["clean", "--dry-run"]):
        assert sum("cudnnctl recover" in note for note in linux.run(*words).json["notes"]) == 1
