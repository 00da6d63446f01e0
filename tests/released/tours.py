"""Runs of every command, which capture.py makes with the released program and the tests make again with today's.

A tour asserts nothing itself: `call` records each result's outline, under the words that were typed.
"""

import contextlib
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

from released.recipes import QUIETLY, old_program, old_toolkit
from support import archives, gpus, pythons
from support import frameworks as fw
from support import standins as st
from support.archives import pack
from support.hosts import write
from support.mirror import Mirror

TOURS = {}
# Keys whose values are for programs to compare, so that another value is another meaning. So is every boolean.
COMPARED = {"schema", "code", "severity", "status", "state", "action", "kind", "product", "verdict", "format", "fit"}
COMPARED |= {"platform", "cudnn", "cuda", "cudnn_basis", "cuda_basis", "change", "id", "dtype", "layout", "pass"}
COMPARED |= {"compute", "train", "ran_on", "heuristic", "fastest", "constant"}
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def facts(value, path=""):
    """Yields "a.b[].c" for each key, "a.b[].c: TYPE" unless it is null, and "a.b[].c = VALUE" if it is compared."""
    yield path
    if value is not None:
        yield f"{path}: {TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from facts(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from facts(item, f"{path}[]")
    elif isinstance(value, bool) or (value is not None and is_compared(path, value)):
        yield f"{path} = {json.dumps(value)}"


def is_compared(path, value):
    is_path = isinstance(value, str) and bool({"/", "\\"} & set(value))
    return path == ".layers[].name" or (path.rpartition(".")[2] in COMPARED and not is_path)


def outline(outcome):
    """Notes are sentences that may come and go, so they are left out."""
    result = {key: value for key, value in outcome.json.items() if key != "notes"}
    found = {f"exit = {outcome.status}", *facts(result)}
    # A layer's status means something only beside its name.
    return found | {f".layers[{layer['name']}] = {layer['status']}" for layer in result.get("layers", [])}


def take_tour(name, host, mirror):
    """Returns {the words typed: the outline of the result}."""
    outlines = {}

    def call(*words):
        typed = " ".join(word.name if isinstance(word, Path) else word for word in words)
        typed = re.sub(r"(--pid|--sha256) \w+", r"\1", typed)
        if typed in outlines:
            typed += f" (call {len(outlines) + 1})"
        outlines[typed] = outline(host.start(host.program, "--json", *words))

    TOURS[name][0](host, call, mirror)
    return outlines


def tour(*systems):
    def register(run):
        TOURS[run.__name__.replace("_", "-")] = (run, systems)
        return run

    return register


def archive(host, version, cuda):
    return pack(host.root / f"{version}-cuda{cuda}.zip", st.release(host.system, version, cuda))


@tour("linux", "windows")
def diagnosing(host, call, _):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    call("doctor", env.folder)
    call("snapshot", env.folder, "-o", "broken.json")
    call("why", "cudnn", env.folder)
    call("explain", "Could not locate cudnn_ops64_9.dll", "--for", env.folder)

    root, libraries = st.toolkit(host)
    st.driver(host)
    host.set(CUDA_PATH=root)
    if not host.windows:
        host.env["PATH"] += f":{root}/bin"
    host.search_path += [libraries, st.put(host.root / "new", st.cudnn(host.system))]
    host.search_path.append(st.put(host.root / "old", st.cudnn(host.system, "9.1.0")))
    app = st.program(host, host.root / "app", [st.cudnn_name(host.system, 9)])
    call("doctor", app)
    call("why", "cudnn_ops", app, "--tree")
    call("snapshot", app, "-o", "healthy.json")
    call("diff", "broken.json", "healthy.json")

    front = host.native(host.root / "new" / st.cudnn_name(host.system, 9))
    waiting = f"import ctypes, os; ctypes.CDLL({front!r}); print('PID', os.getpid(), flush=True); input()"
    with host.hold(env.python, "-c", waiting) as pid:
        call("doctor", "--pid", pid)


@tour("linux")
def looking_up(host, call, _):
    call("--version")
    for shell in ("bash", "zsh", "fish", "powershell", "man"):
        call("completions", shell)
    call("explain", "zlibwapi-missing")
    call("explain", "CUDNN_STATUS_NOT_INITIALIZED", "--log-only")
    call("match", "--framework", "torch==2.5.1", "--driver", "551.86", "--gpu", "sm_86", "--platform", "windows-x86_64")
    call("match", "--cudnn", "8.1.1", "--cuda", "11.2", "--platform", "windows-x86_64")
    call("match", "--framework", "tensorflow==2.4", "--cuda", "11.2")

    st.driver(host)
    st.toolkit(host)
    call(
        "inspect", pack(host.root / "cudnn-linux-x86_64-9.5.0.50_cuda12-archive.tar.xz", st.release("linux"), "tar.xz")
    )
    call("inspect", pack(host.root / "cudnn-linux-x86_64-9.1.0.99_cuda11.zip", st.release("windows")))
    call("inspect", pack(host.root / "nested.zip", {"inner.zip": archives.zip_bytes(st.release("linux"))}))
    builds = st.release("linux", top="12/") | st.release("linux", cuda="11", top="11/")
    call("inspect", pack(host.root / "two builds", builds, "folder"))


@tour("linux", "windows")
def placing(host, call, _):
    folder, root = old_program(host), old_toolkit(host)
    path = archive(host, "7.6.5", "10.1")
    call("inspect", path)
    call("install", path, "--for", folder, "--dry-run")
    call("install", path, "--for", folder, "--yes", "--sha256", hashlib.sha256(path.read_bytes()).hexdigest())
    call("use", "7", "--for", folder)
    call("use", "7", "--toolkit", root, "--yes")
    call("list")
    call("remove", "7", "--yes")
    call("flags", "--cmake", "--toolkit", root)
    call("undo", "--dry-run")
    call("undo", "--yes")
    call("undo", "--yes")
    call("history")
    call("recover")


@tour("linux", "windows")
def project(host, call, mirror):
    env = pythons.venv(host)
    host.cwd = env.folder.parent
    fw.onnxruntime(env)
    for system in ("linux", "windows"):
        mirror.serve(host).cudnn(system)
        mirror.cuda(system)
    call("list", "--available")
    call("install", "9.40", "--accept-license", *QUIETLY)
    call("install", "cuda@12.6", "--accept-license", *QUIETLY)
    call("use", "9.40")
    call("use", "cuda@12.6")
    call("list")
    call("env", "--shell", "powershell")
    call("run", "--", env.python, "-V")
    call("flags", "--msbuild" if host.windows else "--pkg-config", "-o", host.root / "temp")
    call("lock", "--vendor", "--accept-license", "--yes")
    call("lock", "--export", "conda", "--yes")
    call("sync", "--check")
    call("sync", "--offline", "--yes")
    call("remove", "--cache", "--yes")


@tour("linux", "windows")
def repairing(host, call, mirror):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    fw.pip_cuda(env)
    mirror.serve(host).cudnn_wheel(host.system, "9.40.0")
    fix = ("fix", env.folder, "--source", "pypi", "--accept-license")
    call(*fix, "--dry-run")
    host.set(STANDIN_FAULT="abort")
    call(*fix, "--yes")
    del host.env["STANDIN_FAULT"]
    call(*fix, "--yes")
    call(*fix, "--yes")


@tour("linux", "windows")
def computing(host, call, _):
    env = pythons.venv(host)
    folder = fw.pytorch(env, bundled="9.5.0")
    st.put(folder, gpus.cudnn(host.system))
    st.put(folder if host.windows else env.site / "nvidia/cublas/lib", gpus.cublas(host.system))
    write(env.site / "torch/__init__.py", (st.SOURCES / "pytorch.py").read_text())
    call("verify", env.folder)
    gpus.driver(host)
    call("verify", env.folder)
    call("bench", env.folder, "--n", "2", "--c", "3", "--h", "9", "--w", "8", "--k", "5", "--repeat", "2")
    call("verify", env.folder, "--gpu", "3")
    host.set(STANDIN_TORCH="wrong")
    call("verify", env.folder)


@tour("linux")
def bad_archives(host, call, _):
    files = st.release("linux")
    whole = pack(host.root / "whole.zip", files)
    damaged = bytearray(archives.tar_bytes(files, "gz"))
    damaged[-6] ^= 1
    ops = "lib/libcudnn_ops.so.9.5.0"
    for path in [
        host.root / "absent.zip",
        write(host.root / "empty.zip"),
        write(host.root / "page.zip", "<!DOCTYPE html>"),
        write(host.root / "damaged.tgz", bytes(damaged)),
        write(host.root / "a.part1.rar", archives.rar5_volumes(files, 2)[0]),
        archives.seven_zip(host.root / "password.7z", files, "-psecret"),
        archives.seven_zip(host.root / "deflate64.7z", files, "-m0=Deflate64"),
        pack(host.root / "long-name.zip", {"x" * 5000: b""}),
        pack(host.root / "other.zip", {"readme.txt": b"x"}),
        pack(host.root / "escaping.zip", files | {"../x": b"x"}),
        pack(host.root / "incomplete.zip", {name: data for name, data in files.items() if "heuristic" not in name}),
        pack(host.root / "cut-library.zip", files | {ops: files[ops][:2000]}),
        pack(host.root / "mixed.zip", files | {ops: st.cudnn("linux", "9.1.0")["libcudnn_ops.so.9"]}),
        pack(host.root / "windows.zip", st.release("windows")),
        pack(host.root / "cudnn-linux-x86_64-9.5.0.50_cuda12-archive.tar.xz", files),
    ]:
        call("install", path, "--yes")
    call("install", whole)
    call("install", whole, "--sha256", "0" * 64)


@tour("linux")
def bad_downloads(host, call, mirror):
    mirror.serve(host).cudnn("linux")
    mirror.add_archive("cudnn", "9.41.0", "cudnn", "9.41.0.1", "linux", st.release("linux"), "12")
    download = ("--accept-license", "--yes")
    call("install", "9.40", "--offline", *download)
    call("install", "9.40", "--yes")
    call("install", "9.41", *download)
    call("install", "9.5", "--cuda", "13", *download)
    call("install", "9.5", "--source", "nvidia", *download)
    call("install", "cuda@10.1", *download)
    mirror.faulty, mirror.lasting_fault = (".json",), "html"
    shutil.rmtree(host.home / "cache", ignore_errors=True)
    call("install", "9.40", *download)

    pem = host.root / "server.pem"
    words = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    subprocess.run([*words.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with contextlib.closing(Mirror(pem)) as untrusted:
        untrusted.serve(host)
        call("install", "9.40", *download)


@tour("linux")
def bad_requests(host, call, _):
    call("frobnicate")
    call("list", "--forget", "x")
    call("undo", "--yes")
    call("undo", "99", "--yes")
    call("env")
    call("flags", "--cmake")
    call("explain")
    call("explain", "--clipboard")
    huge = write(host.root / "huge.log")
    with huge.open("r+b") as file:
        file.truncate(2**30)
    call("explain", huge)
    huge.unlink()
    call("doctor", write(host.root / "main.py", "print()"))
    call("doctor", "--from", write(host.root / "cut.json", "[1"))
    private = write(host.root / "private.log", "x")
    private.chmod(0)
    call("explain", private)
    call("snapshot", "-o", host.root / "temp", "--yes")

    for version, cuda in [("9.5.0", "11"), ("9.5.0", "12"), ("9.1.0", "12")]:
        host.run("install", archive(host, version, cuda), *QUIETLY)
    app = st.program(host, host.root / "app", [st.cudnn_name("linux", 9)], runpath="$ORIGIN").parent
    env = pythons.venv(host)
    fw.pytorch(env)
    call("use", "9.6", "--for", app)
    call("use", "9.5", "--for", app, "--yes")
    call("use", "9.1", "--for", env.folder, "--yes")
    call("use", "9.1", "--toolkit", "auto", "--yes")
    call("use", "9.1", "--toolkit", st.toolkit(host, "11.8")[0], "--yes")
    st.toolkit(host, "12.1")
    libraries = st.toolkit(host, "12.4")[1]
    call("use", "9.1", "--toolkit", "auto", "--yes")
    libraries.chmod(0o555)
    call("use", "9.1", "--toolkit", libraries.parent, "--yes")
    call("remove", "9", "--yes")
    call("remove", "9.1")
    call("remove", "9.1", "--yes")

    write(host.root / "requirements.txt", "torch")
    call("lock", "--with", "9.5+cuda12", "--offline", "--yes")
    call("lock", "--export", "pip", "--yes")
    write(host.root / "cudnnctl.lock", "{}")
    call("sync")
    write(host.root / "cudnnctl.lock", '{"format": 99}')
    call("sync")
    (host.root / "cudnnctl.lock").unlink()
    write(host.root / ".cudnnctl-version", "newest")
    call("env")
    del host.env["CUDNNCTL_HOME"], host.env["HOME"]
    call("history", "--forget", "1", "--dry-run")


@tour("linux")
def bad_places(host, call, _):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    fw.pip_cuda(env)
    host.cwd = env.folder.parent
    path = archive(host, "9.5.0", "12")
    host.run("install", path, *QUIETLY)
    host.run("lock", "--with", "9.5", "--offline", "--yes")

    (host.home / "journal").chmod(0o777)
    call("undo", "--yes")

    root = st.toolkit(host)[0]
    root.chmod(0o777)
    host.set(CUDNNCTL_HOME=host.root / "a:b")
    host.mounts["/etc/ld.so.conf.d"] = write(host.root / "conf/other.conf").parent
    call("use", "cuda@12.4", "--machine", "--dry-run")
    call("fix", env.folder, "--dry-run")
    call("install", path, "--user", *QUIETLY)

    (host.root / "small").mkdir()
    host.setup.append(f"mount -t tmpfs -o size=8k none {host.root}/small")
    host.set(CUDNNCTL_HOME=host.root / "small")
    call("install", path, *QUIETLY)


@tour("windows")
def refusals(host, call, mirror):
    mirror.serve(host)
    call("install", "8.0.5", "--cuda", "10.1")

    folder = old_program(host)
    front = host.native(folder / "cudnn64_7.dll")
    waiting = f"import ctypes; ctypes.CDLL({front!r}); print('PID 0', flush=True); input()"
    with host.hold(pythons.base_python(host) / "python.exe", "-c", waiting):
        call("install", archive(host, "7.6.5", "10.1"), "--for", folder, *QUIETLY)


@tour("linux")
def damage(host, call, _):
    folder = old_program(host)
    host.run("install", archive(host, "7.6.5", "10.1"), *QUIETLY)
    host.run("use", "7", "--for", folder, *QUIETLY)

    folder.rename(host.root / "moved")
    call("undo", "--yes")
    (host.root / "moved").rename(folder)

    library = folder / "libcudnn.so.7"
    placed = library.rename(host.root / "placed")
    write(library, "mine")
    call("undo", "--yes")
    placed.rename(library)

    write(next(host.home.glob("journal/000002/backup/*")), "damaged")
    call("undo", "--yes")
    call("history", "--forget", "2", "--yes")

    write(next(host.home.glob("store/*/lib/libcudnn.so.7.6.5")), "damaged")
    call("use", "7", "--toolkit", old_toolkit(host), "--yes")
    call("verify", "--with", "7")
    call("list")

    write(host.root / "user/.profile", b"\0")
    host.run("install", archive(host, "7.6.4", "10.1"), *QUIETLY)
    call("use", "7.6.4", "--user", *QUIETLY)
    write(max(host.home.glob("journal/*/change.json")), "[]")
    call("undo", "--yes")
