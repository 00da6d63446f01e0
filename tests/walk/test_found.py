"""What walks have found, shortened. The oracle judges each step, as in a random walk."""

import itertools

import pytest

only_linux = pytest.mark.parametrize("host", ["linux"], indirect=True)


def take(walker, *lines):
    for line in lines:
        walker.take(line)


def kill_at_each_call(walker, words):
    for call in itertools.count(1):
        if walker.command(f"kill {call} cudnnctl {words}") is not None:
            assert call > 10
            return
        yield
        walker.take("cudnnctl recover")


@only_linux
@pytest.mark.parametrize("place", ["--for a1", "--machine"])
def test_list_follows_a_switch_that_is_killed(walker, place):
    walker.replay(["create a1 brings-7"])
    take(walker, *(f"cudnnctl install {version}.zip {place} --no-verify" for version in ("7.6.4", "7.6.5")))
    assert list(kill_at_each_call(walker, f"use 7.6.4 {place} --no-verify"))


@only_linux
def test_forgetting_an_interrupted_change_brings_the_loaders_cache_up_to_date(walker):
    walker.replay(["cudnnctl install 7.6.5.zip --machine --no-verify"])
    for _ in kill_at_each_call(walker, "unuse --machine"):
        if walker.oracle.state.paths == walker.computer.search_paths.own:
            break
    assert walker.oracle.loads["machine"]

    walker.take("cudnnctl history --forget m2")
    assert not walker.oracle.loads["machine"]


@only_linux
def test_a_release_that_returns_to_the_machines_store_loads_again(walker):
    walker.replay(["cudnnctl install 7.6.5.zip --machine --no-verify", "delete machine-home"])
    take(walker, "cudnnctl install 9.5.0.zip --machine --no-verify", "cudnnctl install 7.6.5.zip --machine --no-verify")
    assert walker.oracle.loads["machine"][7].release == "7.6.5"


@only_linux
@pytest.mark.parametrize("between", ["recover", "undo --keep-changed", "install 9.1.0.zip --toolkit t1 --no-verify"])
def test_the_links_of_an_upgrade_stay(walker, between):
    walker.replay(["create t1 cuda-12", "cudnnctl install 9.5.0.zip --toolkit t1 --no-verify", "upgrade t1 replacing"])
    take(walker, f"cudnnctl {between}", "cudnnctl unuse --toolkit t1")
    assert (walker.computer.folder("t1") / "lib64/libcudnn.so").resolve().name == "libcudnn.so.9.2.0"


@only_linux
def test_a_link_is_restored_though_an_older_file_has_no_backup(walker):
    walker.replay(["create t1 cuda-10", "cudnnctl install 7.6.5.zip --toolkit t1 --no-verify", "upgrade t1 replacing"])
    take(walker, "cudnnctl history --forget 1", "cudnnctl install 7.6.4.zip --toolkit t1 --no-verify", "way-back")


@only_linux
def test_undoing_an_unuse_keeps_the_only_copy_of_an_original(walker):
    walker.replay(["create a1 brings-7", "cudnnctl install 7.6.5.zip --for a1 --no-verify"])
    take(walker, "cudnnctl unuse --for a1", "cudnnctl history --forget 1")
    assert walker.command("cudnnctl undo 2")["error"]["code"] == "backup-damaged"


@only_linux
def test_undo_does_not_make_a_moved_projects_folder_again(walker):
    walker.replay(
        ["create p1 bare", *(f"cudnnctl install {version}.zip --no-verify" for version in ("7.6.4", "7.6.5"))]
    )
    take(walker, "in p1 cudnnctl use 7.6.4", "in p1 cudnnctl use 7.6.5", "move p1 p2")
    assert walker.command("cudnnctl undo")["error"]["code"] == "target-gone"
    assert not walker.computer.folder("p1").exists()


@pytest.mark.parametrize("host", ["windows"], indirect=True)
def test_the_second_version_on_a_path_is_not_in_effect(walker):
    walker.replay([f"cudnnctl install {version}.zip --machine --no-verify" for version in ("7.6.3", "7.6.4", "7.6.5")])
    take(walker, "cudnnctl history --forget m3", "cudnnctl undo m2 --keep-changed")
    assert sorted(place["in_effect"] for place in walker.oracle.listed["places"]) == [False, True]


@pytest.mark.parametrize("host", ["windows"], indirect=True)
def test_a_repair_does_not_tie_an_environment_to_another_place(walker):
    walker.replay(["create a2 lacks-9", "create p1 bare"])
    take(walker, "cudnnctl install 9.5.0.zip --machine --no-verify", "cudnnctl use 9.5.0 --for a2 --no-verify")
    take(walker, "cudnnctl fix p1 --accept-license")
    assert not walker.oracle.loads["p1"]
