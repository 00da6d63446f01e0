"""The stored search path is read from itself, and never comes to name a folder that is gone."""

import shutil

import pytest
from released.states import lay, user_files
from support import registry as stored
from support import standins as st
from support.hosts import tree, write
from support.stores import store

MINE = r"C:\mine;%SystemRoot%\other"


@pytest.fixture
def settings(request, host):
    """Gives the user's search path, as it is stored."""
    if host.windows:
        registry = request.getfixturevalue("registry")
        registry.set(stored.USER, "Path", MINE)
        return lambda: registry.ask(stored.USER, "Path")
    write(host.root / "user/.bashrc", "echo mine")
    host.set(SHELL="/bin/fish")
    return lambda: tree(host.root / "user")


def on_path(host, *versions):
    store(host, *versions)
    for version in versions:
        host.run("use", version, "--user", "--yes", "--no-verify")


def in_use(host):
    return [version["cudnn"] for version in host.run("list").json["versions"] if version["used_by"]]


def test_a_forgotten_change_is_still_in_use(host, settings):
    original = settings()
    on_path(host, "9.5.0", "9.6.0")
    host.run("history", "--forget", "4", "--yes")
    assert in_use(host) == ["9.6.0"]
    hint = host.refused("in-use", "remove", "9.6", "--yes")["hint"]

    host.run(*hint.split("cudnnctl ")[1].split(), "--yes")
    assert settings() == original and in_use(host) == []
    host.run("remove", "9.6", "--yes")


def test_undo_does_not_restore_a_removed_version(host, settings):
    on_path(host, "9.5.0", "9.6.0")
    host.run("remove", "9.5", "--yes")
    host.run("history", "--forget", "5", "--yes")
    host.refused("not-stored", "undo", "4", "--yes")
    assert in_use(host) == ["9.6.0"]

    store(host, "9.5.0")
    host.run("undo", "4", "--yes")
    assert in_use(host) == ["9.5.0"]


def test_one_version_of_two_and_its_undo(host, settings):
    on_path(host, "8.9.4", "9.5.0")
    both = settings()
    host.run("unuse", "9", "--user", "--yes")
    assert [release["cudnn"] for release in host.run("list").json["active"]] == in_use(host) == ["8.9.4"]
    host.run("undo", "--yes")
    assert settings() == both


def test_after_the_store_is_deleted(host, settings):
    host.home = host.root / "it's 我的 home"
    host.set(CUDNNCTL_HOME=host.home)
    if not host.windows:
        (host.root / "user/.config/fish/conf.d").mkdir(parents=True)
    original = settings()
    on_path(host, "9.5.0")
    assert in_use(host) == ["9.5.0"]
    assert "stored-version-gone" not in host.run("doctor", host.root / "temp", status=None).codes()

    shutil.rmtree(host.home)
    assert "stored-version-gone" in host.run("doctor", host.root / "temp", status=None).codes("warning")
    assert [(place["kind"], place["in_effect"]) for place in host.run("list").json["places"]] == [("user", False)]
    host.run("unuse", "--user", "--yes")
    assert settings() == original


def test_the_users_later_entries_and_their_cuda_path_stay(windows, registry):
    root, _ = st.toolkit(windows, "12.4")
    registry.set(stored.USER, "Path", MINE)
    registry.set(stored.USER, "CUDA_PATH", r"C:\old cuda", stored.REG_SZ)
    cuda_path = registry.ask(stored.USER, "CUDA_PATH")
    on_path(windows, "9.5.0")
    windows.run("use", "cuda@12.4", "--user", "--yes")
    assert windows.native(root / "bin") in registry.entries()
    registry.set(stored.USER, "Path", ";".join([r"C:\first", *registry.entries(), r"C:\last"]))

    windows.run("unuse", "--user", "--yes")
    assert registry.entries() == [r"C:\first", *MINE.split(";"), r"C:\last"]
    assert registry.ask(stored.USER, "CUDA_PATH") == cuda_path
    assert windows.run("list").json["places"] == []


@pytest.mark.parametrize("scope", ["user", "machine"])
def test_what_the_first_release_put_there(request, host, scope):
    state = lay(request, host, f"{scope}-path")
    assert in_use(host)
    host.run("unuse", f"--{scope}", "--yes")
    assert user_files(host) == state.original_files
    for key, text in state.original_registry.items():
        assert request.getfixturevalue("registry").entries(key) == text.split(";")
