import os

import pytest
from support import standins
from support.archives import pack
from support.hosts import tree, write


def install(host, *words, version="9.5.0", cuda="12", status=0):
    return host.run(
        "install",
        pack(host.root / "a.zip", standins.release(host.system, version, cuda)),
        "--yes",
        *words,
        status=status,
    )


def copy_by_hand(host, root, version, cuda="12"):
    standins.put(
        root, standins.release(host.system, version, cuda, folders=None if host.windows else ("lib64/", "include/", ""))
    )


def names(folder, pattern="*cudnn*"):
    return {path.name for path in folder.glob(pattern)}


def test_an_older_release_is_replaced_whole_and_comes_back(host):
    root, libraries = standins.toolkit(host)
    copy_by_hand(host, root, "9.22.0")
    next(libraries.glob("*cudnn_ext*9*")).chmod(0o444)
    before = tree(root)
    report = install(host, "--toolkit", "auto").json
    assert [layer["status"] for layer in report["layers"]] == ["passed", "passed"]
    assert (report["cudnn"]["version"], report["cudnn"]["number"]) == ("9.5.0", 90500)
    assert not names(libraries, "*cudnn_ext*") and not names(libraries, "*9.22*")
    if not host.windows:
        assert [os.readlink(libraries / name) for name in ("libcudnn.so", "libcudnn.so.9")] == [
            "libcudnn.so.9",
            "libcudnn.so.9.5.0",
        ]
    host.run("undo", "--yes")
    assert tree(root) == before
    assert host.run("list").json["versions"] == []


def test_another_majors_libraries_stay_but_not_its_build_files(host):
    root, libraries = standins.toolkit(host)
    copy_by_hand(host, root, "8.9.4")
    write(root / "include/cudnn_frontend.h", "another product")
    install(host, "--toolkit", root)
    assert set(standins.cudnn(host.system, "8.9.4")) <= names(libraries)
    assert names(root / "include") == {*standins.headers("9.5.0"), "cudnn_frontend.h"}
    linker_inputs = names(root / "lib/x64") if host.windows else names(libraries, "libcudnn*.so")
    assert linker_inputs and not any("infer" in name or "64_8" in name for name in linker_inputs)
    loaded = host.run("verify", "--toolkit", root, "--up-to", "load").json["loaded"]
    assert len(loaded) == 8 + 7 and all(host.same(item["path"], libraries / item["name"]) for item in loaded)


def test_cuda_13_keeps_its_dlls_in_x64(windows):
    root, libraries = standins.toolkit(windows, "13.0")
    standins.put(root / "bin", standins.cudnn("windows", "9.12.0", "13"))
    install(windows, "--toolkit", "13.0", version="9.14.0", cuda="13")
    assert len(names(libraries)) == 8 and not names(root / "bin")


@pytest.mark.parametrize(
    ("version", "built_for", "toolkit"), [("9.5.0", "12", "11.8"), ("8.0.3", "10.1", "10.2"), ("8.2.1", "11.3", "12.4")]
)
def test_a_build_for_another_cuda_is_refused(host, version, built_for, toolkit):
    root, _ = standins.toolkit(host, toolkit, host.root / "cuda")
    path = pack(host.root / "a.zip", standins.release(host.system, version, built_for))
    assert toolkit in host.refused("cudnn-built-for-other-cuda", "install", path, "--yes", "--toolkit", root)["message"]


def test_a_later_minor_is_allowed_with_a_note(host):
    standins.toolkit(host, "11.6")
    assert any(
        "did not test" in note
        for note in install(host, "--toolkit", "auto", version="8.2.1", cuda="11.3").json["notes"]
    )


def test_several_toolkits_need_a_choice(host):
    roots = {version: standins.toolkit(host, version)[0] for version in ("11.8", "12.1", "12.4")}
    (host.toolkits / ("v12.9" if host.windows else "cuda-12.9")).mkdir()
    error = install(host, "--toolkit", "auto", status=1).error
    assert error["code"] == "several-toolkits" and "12.1" in error["message"] and "11.8" not in error["message"]
    install(host, "--toolkit", "12.1")
    assert [version for version, root in roots.items() if names(root / "include")] == ["12.1"]


def test_the_toolkit_picks_among_the_installers_builds(host):
    files = {}
    for cuda in ("11.8", "12.4"):
        files |= standins.release(
            host.system, "9.1.0", cuda, folders=(f"bin/{cuda}/", f"include/{cuda}/", f"lib/{cuda}/x64/")
        )
    source = pack(host.root / "v9.1", files, "folder")
    standins.toolkit(host, "11.8")
    host.refused("several-variants", "install", source, "--yes")
    assert host.run("install", source, "--yes", "--toolkit", "auto").json["release"]["cuda"] == "11"
    assert host.run("install", source, "--yes", "--cuda", "12").json["release"]["cuda"] == "12"


def test_a_dry_run_changes_nothing(host):
    root, _ = standins.toolkit(host, root=host.root / "cuda")
    path = pack(host.root / "a.zip", standins.release(host.system))
    before = tree(host.root)
    planned = host.run("install", path, "--toolkit", root, "--dry-run").json
    assert tree(host.root) == before and not planned["changed"]
    assert host.run("install", path, "--toolkit", root, "--yes").json["steps"] == planned["steps"]
    assert not host.run("install", path, "--toolkit", root, "--yes").json["changed"]


def test_paths_past_260_characters(host):
    deep = host.root.joinpath(*["很长的 folder name " * 3 + "x"] * 6)
    host.set(CUDNNCTL_HOME=deep / "home")
    root, _ = standins.toolkit(host, root=deep / "cuda")
    copy_by_hand(host, root, "9.1.0")
    before = tree(root)
    assert install(host, "--toolkit", root).json["cudnn"]["number"] == 90500
    host.run("undo", "--yes")
    assert tree(root) == before
