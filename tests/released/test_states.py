"""Today's program reads, uses and undoes what release 0.1.0 stored."""

import shutil

import pytest
from released.states import NAMES, holds, lay, user_files
from support import pythons
from support import standins as st
from support.hosts import tree
from support.stores import store


def loaded_version(host, *words):
    report = host.run("verify", *words, "--up-to", "load").json
    assert [layer["status"] for layer in report["layers"] if layer["name"] == "load"] == ["passed"]
    return report["cudnn"]["version"]


def undo_everything(host):
    for change in reversed(host.run("history").json["changes"]):
        if change["state"] == "applied":
            assert host.run("undo", change["id"], "--yes").json["changed"]


@pytest.mark.parametrize("name", [name for name in NAMES if name != "forgotten"])
def test_it_is_read_and_undone_to_the_last_byte(request, host, name):
    state = lay(request, host, name)
    assert holds(host.run("history").json["changes"], state.history)
    assert holds(host.run("list").json["versions"], state.versions)

    if name.startswith("interrupted"):
        assert user_files(host) != state.original_files
        assert "interrupted-change" in host.run("doctor", state.target, status=1).codes("error")
        assert host.run("recover").json["unsettled"] == []
    undo_everything(host)

    assert user_files(host) == state.original_files
    assert not list(host.root.glob("*home/store/*"))
    for key, text in state.original_registry.items():
        assert request.getfixturevalue("registry").entries(key) == text.split(";")


def test_a_forgotten_change_stays_in_effect(request, host):
    state = lay(request, host, "forgotten")
    assert holds(host.run("history").json["changes"], state.history)
    assert holds(host.run("list").json["versions"], state.versions)
    host.refused("nothing-to-undo", "undo", "2", "--yes")
    assert loaded_version(host, state.target) == "7.6.5"


def test_the_store_loads_and_the_cache_and_licences_still_count(request, host):
    lay(request, host, "store")
    assert loaded_version(host, "--with", "9.40") == "9.40.0"
    assert [release["cuda"] for release in host.run("env", "--with", "cuda@12.6").json["active"]] == ["12.6.3"]

    host.run("remove", "9.40", "--yes")
    downloads = host.run("install", "9.40", "--offline", "--yes", "--no-verify").json["downloads"]
    assert [download["cached"] for download in downloads] == [True]


def test_a_removed_release_comes_back_whole(request, host):
    lay(request, host, "removed")
    host.run("undo", "--yes")
    assert loaded_version(host, "--with", "7") == "7.6.5"


def test_the_hook_loads_is_switched_and_comes_back(request, host):
    state = lay(request, host, "hook")
    front, before = st.cudnn_name(host.system, 9), user_files(host)
    assert state.environment.cudnn_version(front) == 90500
    assert host.run("doctor", state.target, status=None).library(front)["version"] == "9.5.0"

    store(host, "9.1.0")
    host.run("use", "9.1", "--for", state.target, "--yes", "--no-verify")
    assert state.environment.cudnn_version(front) == 90100

    host.run("undo", "--yes")
    assert state.environment.cudnn_version(front) == 90500
    assert user_files(host) == before


def test_undoing_a_switch_loads_the_earlier_release(request, host):
    environment = lay(request, host, "hook-switched").environment
    host.run("undo", "--yes")
    assert environment.cudnn_version(st.cudnn_name(host.system, 7)) == 7604


def test_what_fix_repaired_counts_as_repaired(request, host):
    state = lay(request, host, "hook-by-fix")
    assert state.environment.cudnn_version(st.cudnn_name(host.system, 9)) == 90500
    assert host.run("doctor", state.target).codes("error") == []


@pytest.mark.parametrize(("name", "flag"), [("program", "--for"), ("toolkit", "--toolkit")])
def test_a_placement_is_switched_and_comes_back(request, host, name, flag):
    state = lay(request, host, name)
    before = tree(state.target)
    store(host, "7.6.4", cuda="10.1")
    placed = host.run("use", "7.6.4", flag, state.target, "--yes").json
    assert placed["cudnn"]["version"] == "7.6.4"
    host.run("undo", "--yes")
    assert tree(state.target) == before


@pytest.mark.parametrize("name", ["interrupted-apply", "interrupted-undo"])
def test_another_change_settles_the_interrupted_one(request, host, name):
    state = lay(request, host, name)
    store(host, "7.6.4", cuda="10.1")
    assert user_files(host) == state.original_files


def test_a_switch_replaces_the_released_entry_of_the_users_path(request, host):
    lay(request, host, "user-path")
    store(host, "7.6.4", cuda="10.1")
    host.run("use", "7.6.4", "--user", "--yes", "--no-verify")
    if host.windows:
        folders = request.getfixturevalue("registry").entries()
    else:
        folders = host.start("sh", "-c", ". ~/.profile; . ~/.bashrc; printenv LD_LIBRARY_PATH").out.split(":")
    assert ["7.6.4" in folder for folder in folders if "cudnn-" in folder] == [True]


def test_the_pin_chooses_the_older_release(request, host):
    host.cwd = lay(request, host, "pin").target
    assert [release["cudnn"] for release in host.run("env").json["active"]] == ["7.6.4"]


def test_the_lock_syncs_offline_into_an_empty_store(request, host):
    host.cwd = lay(request, host, "lock").target
    assert host.run("sync", "--check").json["drift"] == []

    shutil.rmtree(host.home)
    environment = pythons.venv(host, host.cwd / ".venv")
    host.run("sync", "--offline", "--yes")
    assert environment.cudnn_version(st.cudnn_name(host.system, 9)) == 94000
