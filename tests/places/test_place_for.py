"""--for a program, and --for a Python environment with a real interpreter."""

import shutil

import pytest
from support import frameworks, pythons, standins
from support.archives import pack
from support.hosts import tree, write


def install(host, target, *words, version="9.5.0", status=0):
    path = pack(host.root / "a.zip", standins.release(host.system, version))
    return host.run("install", path, "--yes", "--for", target, *words, status=status)


def front(host, major=9):
    return standins.cudnn_name(host.system, major)


def test_beside_a_program(host):
    app = standins.program(host, host.root / "我的 app", [front(host)], runpath="$ORIGIN")
    before = tree(app.parent)
    report = install(host, app).json
    assert host.same(report["cudnn"]["path"], app.parent / front(host))
    assert not list(app.parent.glob("*.h")) and "LD_LIBRARY_PATH" not in str(report.get("notes"))
    assert host.start(app).status == 0
    host.run("undo", "--yes")
    assert tree(app.parent) == before and host.start(app).status != 0


def test_a_linux_program_is_told_how_to_start(linux):
    app = standins.program(linux, linux.root / "it's $here", [front(linux)])
    command = next(note for note in install(linux, app).json["notes"] if "LD_LIBRARY_PATH" in note).partition("with: ")[
        2
    ]
    assert linux.start(app).status != 0 and linux.start("sh", "-c", command).status == 0
    assert linux.run("verify", app, status=1).codes("error") == ["library-not-on-path"]


def add_extension(env):
    host = env.host
    inputs = {front(host): standins.cudnn(host.system)[front(host)]}
    if host.windows:
        inputs["python3.dll"] = (pythons.base_python(host) / "python3.dll").read_bytes()
    name = "uses_cudnn.pyd" if host.windows else "uses_cudnn.so"
    write(
        env.site / name,
        standins.shared(host.system, name, (standins.SOURCES / "extension.c").read_text(), inputs=inputs),
    )


def test_a_venv_needs_no_activation(host):
    env, neighbour = pythons.venv(host), pythons.venv(host, host.root / "other")
    add_extension(env)
    before = tree(env.folder)
    assert install(host, env.folder).json["cudnn"]["number"] == 90500
    assert env.cudnn_version(front(host)) == 90500
    assert env.says("import uses_cudnn; print(uses_cudnn.version)") == "90500"
    assert neighbour.cudnn_version(front(host)) is None
    assert (env.site / "cudnnctl.pth").read_bytes().isascii()
    host.run("undo", "--yes")
    assert tree(env.folder) == before and env.cudnn_version(front(host)) is None


def test_starting_python_loads_nothing(host):
    env = pythons.venv(host)
    listing = "import sys; print(sorted(name for name in sys.modules if name != '_cudnnctl'))"
    modules = env.says(listing)
    install(host, env.python)
    assert set(eval(env.says(listing))) - set(eval(modules)) <= {"encodings.cp1252", "_bootlocale"}
    assert env.says("import json, math, _cudnnctl; print(len(_cudnnctl._handles))") == ("1" if host.windows else "0")


def test_a_rival_earlier_in_the_search_does_not_get_mixed_in(host):
    env = pythons.venv(host)
    for name, content in standins.cudnn(host.system, "9.1.0").items():
        write(host.borrow(host.system32 / name) if host.windows else host.root / "old" / name, content)
    host.search_path.append(host.root / "old")
    assert all(
        item["as_predicted"] and "_cudnnctl" in item["path"] for item in install(host, env.folder).json["loaded"]
    )
    assert env.cudnn_version(front(host)) == 90500


def test_switching_and_two_majors(host):
    env = pythons.venv(host)
    install(host, env.folder, version="9.1.0")
    install(host, env.folder, version="8.9.4")
    install(host, env.folder)
    assert (env.cudnn_version(front(host)), env.cudnn_version(front(host, 8))) == (90500, 8904)
    host.run("use", "9.1", "--for", env.folder, "--yes")
    assert env.cudnn_version(front(host)) == 90100
    host.run("undo", "--yes")
    assert env.cudnn_version(front(host)) == 90500


def test_the_environment_can_move_and_survives_damage(host):
    env = pythons.venv(host)
    install(host, env.folder)
    moved = env.folder.rename(host.root / "搬家")
    env = pythons.Environment(
        host, moved, moved / env.python.relative_to(env.folder), moved / env.site.relative_to(env.folder)
    )
    shutil.rmtree(host.home)
    assert env.cudnn_version(front(host)) == 90500
    write(env.site / "_cudnnctl/cudnn9/order.txt", b"")
    assert (env.run("import ctypes").status, env.run("import ctypes").err) == (0, "")


def test_pytorchs_copy_is_replaced_only_on_request(host):
    env = pythons.venv(host)
    bundled = frameworks.pytorch(env)
    before = tree(env.folder)
    error = install(host, env.folder, status=1).error
    assert error["code"] == "bundled-cudnn" and "--replace-bundled" in error["hint"]
    assert tree(env.folder) == before
    assert host.run("verify", env.folder, "--up-to", "load").json["cudnn"]["version"] == "9.1.0"
    assert install(host, env.folder, "--replace-bundled").json["cudnn"]["number"] == 90500
    ops = standins.cudnn_name(host.system, 9, "ops")
    assert (bundled / ops).read_bytes() == standins.cudnn(host.system)[ops]
    host.run("undo", "--yes")
    assert tree(env.folder) == before


def test_pips_copy_is_jaxs_own(linux):
    env = pythons.venv(linux)
    frameworks.jax(env)
    frameworks.pip_cudnn(env, "9.8.0")
    assert "JAX" in install(linux, env.folder, status=1).error["message"]


def test_a_pytorch_that_comes_later_keeps_its_own(host):
    env = pythons.venv(host)
    install(host, env.folder)
    frameworks.pytorch(env)
    assert env.cudnn_version(front(host)) is None
    assert host.run("verify", env.folder, "--up-to", "load").json["cudnn"]["number"] == 90100


def test_a_bundled_front_library_gets_its_parts(host):
    env = pythons.venv(host)
    frameworks.ctranslate2(env)
    host.search_path.append(standins.toolkit(host)[1])
    assert host.run("doctor", env.folder, status=1).codes("error") == ["incomplete-cudnn"]
    if not host.windows:
        # The stand-in for the renamed front library has no functions.
        real = standins.cudnn("linux", "9.1.0")["libcudnn.so.9"]
        write(env.site / "ctranslate2.libs/libcudnn-74a4c495.so.9.1.0", real)
    assert install(host, env.folder).json["cudnn"]["number"] == 90500
    assert host.run("doctor", env.folder).codes("error") == []


def test_a_portable_python_gains_import_site(windows):
    env = pythons.portable(windows, windows.root / "ComfyUI 便携版/python_embeded")
    windows.set(PYTHONDONTWRITEBYTECODE="1")
    before = {name: state for name, state in tree(env.folder).items() if "__pycache__" not in name}
    assert install(windows, env.folder.parent).json["target"]["python"]["kind"] == "portable"
    assert env.cudnn_version("cudnn64_9.dll") == 90500
    windows.run("undo", "--yes")
    assert {name: state for name, state in tree(env.folder).items() if "__pycache__" not in name} == before


@pytest.mark.parametrize("version", ["3.11.9", "3.7.12"])
def test_a_conda_environment_with_its_own_cudnn(windows, version):
    env = pythons.windows_python(windows, windows.root / "envs/深度", version)
    standins.put(env.folder / "Library/bin", standins.cudnn("windows", "9.1.0"))
    report = install(windows, env.folder).json
    assert (report["target"]["python"]["kind"], report["target"]["python"]["version"]) == ("conda", version)
    assert env.cudnn_version("cudnn64_9.dll") == 90500
