"""How each state was made. Only capture.py runs these, with the released program.

A recipe sets up the user's own files, yields the place that it is about to change, and then runs cudnnctl.
"""

from released.states import use_own_etc
from support import frameworks as fw
from support import standins as st
from support.archives import pack
from support.hosts import write
from support.registry import MACHINE, USER
from support.sweeps import Sweep

RECIPES = {}
QUIETLY = ("--yes", "--no-verify")


def recipe(make):
    RECIPES[make.__name__.replace("_", "-")] = make
    return make


def install(host, *versions):
    for version in versions:
        cuda = "10.1" if version < "8" else "12"
        name = f"cudnn-{host.system}-x86_64-{version}_cuda{cuda}-archive.zip"
        archive = pack(host.root / "temp" / name, st.release(host.system, version, cuda))
        host.run("install", archive, *QUIETLY)
        archive.unlink()


def serve_as_proxy(host, mirror):
    """The cache knows a page by its address, which must stay the one that every test's host has."""
    host.set(http_proxy=mirror.url)
    return mirror


def old_program(host):
    folder = st.program(host, host.root / "我的 app", [st.cudnn_name(host.system, 7)], runpath="$ORIGIN").parent
    return st.put(folder, st.cudnn(host.system, "7.6.0", "10.1") | st.cuda_libraries(host.system, "10.1"))


def old_toolkit(host):
    root, libraries = st.toolkit(host, "10.1", host.root / "cuda 10.1")
    return st.put(
        root, st.release(host.system, "7.6.0", "10.1", folders=(f"{libraries.name}/", "include/", "lib/x64/"))
    )


def kill_half_way(host, *words):
    """Kills the command before its last rename that involves a backup, so that some files are old and some new."""
    sweep = Sweep(host, words)
    moves = [
        number
        for number, (action, *paths) in enumerate(sweep.calls, 1)
        if action.startswith("rename") and "/backup/" in "".join(paths)
    ]
    sweep.strike("kill", moves[-1])


@recipe
def store(host, mirror, **_):
    """cuDNN from an archive and from a download, and a downloaded CUDA; with the cache and the accepted licences."""
    yield None
    install(host, "7.6.5")
    serve_as_proxy(host, mirror).cudnn(host.system)
    mirror.cuda(host.system)
    for version in ("9.40", "cuda@12.6"):
        host.run("install", version, "--accept-license", *QUIETLY)


@recipe
def removed(host, **_):
    yield None
    install(host, "7.6.5")
    host.run("remove", "7", "--yes")


@recipe
def hook(host, environment, **_):
    yield environment.folder
    install(host, "9.5.0")
    host.run("use", "9.5", "--for", environment.folder, *QUIETLY)


@recipe
def hook_switched(host, environment, **_):
    yield environment.folder
    install(host, "7.6.4", "7.6.5")
    for version in ("7.6.4", "7.6.5"):
        host.run("use", version, "--for", environment.folder, *QUIETLY)


@recipe
def hook_by_fix(host, environment, **_):
    """The hook only points at pip's libraries, and nothing is stored."""
    fw.onnxruntime(environment)
    fw.pip_cuda(environment)
    fw.pip_cudnn(environment)
    yield environment.folder
    host.run("fix", environment.folder, "--yes")


@recipe
def program(host, **_):
    folder = old_program(host)
    yield folder
    install(host, "7.6.5")
    host.run("use", "7", "--for", folder, *QUIETLY)


@recipe
def toolkit(host, **_):
    root = old_toolkit(host)
    yield root
    install(host, "7.6.5")
    host.run("use", "7", "--toolkit", root, *QUIETLY)


@recipe
def undone(host, **_):
    yield from program(host)
    host.run("undo", "--yes")


@recipe
def forgotten(host, **_):
    yield from program(host)
    host.run("history", "--forget", "2", "--yes")


@recipe
def interrupted_apply(host, **_):
    root = old_toolkit(host)
    yield root
    install(host, "7.6.5")
    kill_half_way(host, "use", "7", "--toolkit", root, "--no-verify")


@recipe
def interrupted_undo(host, **_):
    yield from toolkit(host)
    kill_half_way(host, "undo")


@recipe
def user_path(host, set_path, **_):
    if host.windows:
        set_path(USER, r"C:\mine;%USERPROFILE%\工具")
    else:
        write(host.root / "user/.bashrc", "export MINE=1\n")
    yield None
    install(host, "7.6.5")
    host.run("use", "7", "--user", *QUIETLY)


@recipe
def machine_path(host, set_path, **_):
    if host.windows:
        set_path(MACHINE, r"%SystemRoot%\system32;%SystemRoot%")
    else:
        write(host.root / "etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
        (host.root / "etc/ld.so.conf.d").mkdir()
        use_own_etc(host)
    yield None
    install(host, "7.6.5")
    host.run("use", "7", "--machine", *QUIETLY)


@recipe
def pin(host, **_):
    host.cwd = write(host.root / "project/train.py").parent
    yield host.cwd
    install(host, "7.6.4", "7.6.5")
    host.run("use", "7.6.4", "--yes")


@recipe
def lock(host, mirror, **_):
    """With both systems' archives in the project's tools folder."""
    host.cwd = write(host.root / "project/train.py").parent
    yield host.cwd
    for system in ("linux", "windows"):
        serve_as_proxy(host, mirror).cudnn(system)
    host.run("install", "9.40", "--accept-license", *QUIETLY)
    host.run("lock", "--with", "9.40", "--vendor", "--accept-license", "--yes")
