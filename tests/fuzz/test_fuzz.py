"""Each parser under libFuzzer, ASan and UBSan: a short seeded run, or a long one with --fuzz-seconds."""

import io
import json
import re
import struct
import subprocess
import zipfile

import pytest
from support import applications, archives, fatbins, launchers, pe_writer, pythons, tracing
from support import frameworks as fw
from support import standins as st
from support.hosts import write
from support.places import CACHE, ROOT

FUZZER = ROOT / "build/fuzz/tests/fuzzer"
LOGS = [
    'File "/home/u/.venv/lib/python3.11/site-packages/torch/__init__.py"\n\x1b[31mlibcudnn.so.8: cannot open shared',
    "C:\\p\\.venv\\Lib\\site-packages\\a.dll [WinError 126] 找不到指定的模块 Could not locate cudnn_ops64_9.dll",
    "cuDNN failure 4: CUDNN_STATUS_INTERNAL_ERROR; CUDNN error code 1002; 0xC0000135",
    "WARNING: CUDA isn&#x27;t available\r\n  - falling back to CPU\nKeyError: 'a'",
]


def pe(host, _):
    made = pe_writer.pe_file("cudnn64_9.dll", {"a.dll": ["f"]}, {"f": "b.g", "h": None}, version="9.5.0.50")
    return [made, st.cudnn("windows")["cudnn_graph64_9.dll"], *st.cudnn("windows", "7.6.5", "10.1").values()]


def elf(host, _):
    needing = st.binary("linux", "liba.so", ["libb.so"], ["libcublas.so.12"], "$ORIGIN", uses=["cudnnCreate"])
    return [needing, st.cudnn("linux")["libcudnn_graph.so.9"], *st.cudnn("linux", "7.6.5", "10.1").values()]


def gpu_code(host, _):
    return [fatbins.container("sm_75 sm_90a compute_120f lto_80") + bytes(8) + fatbins.container("sm_75 compute_75")]


def specifier(host, _):
    marker = b"""(os_name == "nt" or '3.9' <= python_version) and extra not in "a b"\nand-cuda"""
    return [marker, b">=2.8rc1, <3, !=2.9.*, ~=2.8\n1!2.8.0.post1.dev2+cu128.1", b"2.8+a.1\nv2.8.0-1+a.b"]


def packaging(host, _):
    files = {"a/b.so": b"library" * 20, "a/version.py": b"1", "b.so": "a/b.so"}
    return [applications.frozen_archive(files), applications.frozen_archive({}, "_internal")]


def ld_cache(host, _):
    root = st.put(host.root / "root", {f"usr/lib/{name}": data for name, data in st.cudnn("linux").items()})
    (root / "etc").mkdir()
    for layout in ("new", "compat"):
        words = ["/sbin/ldconfig", "-r", root, "-c", layout]
        assert host.start(*words).status == 0
        yield (root / "etc/ld.so.cache").read_bytes()


def zips(host, _):
    files = {"cuda/中文/cudnn.h": b"#define CUDNN_MAJOR 9\n" * 40, "cuda/lib/libcudnn.so": "../lib/x", "empty": b""}
    wide = io.BytesIO()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 1)
        with zipfile.ZipFile(wide, "w") as archive:
            archive.writestr("a", b"abc")
            archive.writestr("b/", b"")
    return [archives.zip_bytes(files), archives.zip_bytes(files, "gbk"), wide.getvalue()]


def record(*_):
    digest = b"ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0"
    return [b'"a,b",sha256=%s,3\r\na/b,sha256=%s,3\r\nRECORD,,\n' % (digest, digest), b"a/b,sha256=%s,4" % digest]


def rar(host, _):
    files = {"a/cudnn.h": b"text", "b": b"more"}
    return [archives.rar4_bytes(files), *archives.rar5_volumes(files, 2)]


def installed(host, mirror):
    mirror.serve(host).cudnn("linux")
    mirror.cuda("linux")
    mirror.cudnn_wheel("linux")
    host.run("install", "9.40", "--accept-license", "--user", "--yes")
    host.run("install", "cuda@12.6", "--accept-license", "--for", st.program(host, host.root / "app"))


def manifest(host, mirror):
    installed(host, mirror)
    return [path.read_bytes() for path in host.home.glob("store/*/manifest.json")]


def journal(host, mirror):
    installed(host, mirror)
    return [path.read_bytes() for path in host.home.glob("journal/*/change.json")]


def receipt(host, mirror):
    installed(host, mirror)
    return [path.read_bytes() for path in host.root.glob("*/.cudnnctl-receipt.json")]


def profile(host, mirror):
    installed(host, mirror)
    host.set(SHELL="/bin/fish")
    host.run("use", "cuda@12.6", "--user", "--yes")
    return [(host.root / "user" / name).read_bytes() for name in (".profile", ".config/fish/conf.d/cudnnctl.fish")]


def downloads(host, mirror):
    installed(host, mirror)
    return [content for path, content in mirror.files.items() if path.endswith(("/", ".json"))]


def packages(host, _):
    name = "torch-2.8.0+cu126-cp311-cp311-manylinux2014_x86_64.manylinux_2_28_x86_64.whl"
    requirements = [
        "torch (==2.8.0)",
        'nvidia-cudnn-cu12==9.10.2.21; platform_system == "Linux"',
        'cuda-toolkit[cublas]==13.0.2; extra == "cuda"',
    ]
    texts = [
        name,
        f'<a href="/whl/{name.replace("+", "%2B")}#sha256=0"><a href="torch-3-cp39-abi3-musllinux_1_2_x86_64.whl">',
        "Metadata-Version: 2.1\n" + "".join(f"Requires-Dist: {line}\n" for line in requirements),
        "Would install\n - torch==2.8.0\n + torch==2.8.0+cu126\n + Nvidia_cudnn.cu12==9.10 (from file:///a)\n",
        json.dumps({"install": [{"metadata": {"name": "torch", "version": "1!2.8.0+cu126"}}]}),
    ]
    return [text.encode() for text in texts]


def lock(host, mirror):
    installed(host, mirror)
    host.run("use", "9.40")
    host.run("lock", "--with", "cuda@12.6")
    text = (host.root / "cudnnctl.lock").read_text()
    vendored = json.dumps(json.loads(text) | {"vendor": "tools/a"})
    library = {"name": "libcudnn.so.9", "sha256": "0" * 64}
    copy = {"platform": "linux-x86_64", "cudnn": "9.1.0", "cudnn_built_for": "12", "libraries": [library]}
    brought = json.dumps(json.loads(text) | {"cudnn_from": "packages", "brought": [copy]})
    return [text.encode(), brought.encode(), vendored.encode("utf-16"), (host.root / ".cudnnctl-version").read_bytes()]


def snapshot(windows, linux):
    for host in (windows, linux):
        env = pythons.venv(host)
        fw.onnxruntime(env)
        fw.pytorch(env)
        host.search_path.append(st.put(st.toolkit(host)[1], st.cudnn(host.system)))
        for target in (env.folder, st.program(host, host.root / "app", [st.cudnn_name(host.system, 9)])):
            host.run("snapshot", target, "-o", host.root / "snapshot.json")
            yield json.dumps(json.loads((host.root / "snapshot.json").read_text())).encode()


def traced_snapshot(windows, linux):
    for host in (windows, linux):
        app = tracing.program(host)
        front = st.cudnn_name(host.system, 9)
        st.put(app.parent, {front: st.cudnn(host.system)[front]})
        steps = ["try=absent", f"need={front}", "call=cudnnGetVersion"]
        tracing.trace(host, app, *steps, flags=["-o", host.root / "run.json"], status=1)
        yield json.dumps(json.loads((host.root / "run.json").read_text())).encode()


def audit(host, _):
    started, asked, found, opened, dropped, settled = range(6)

    def message(kind, *texts, process=1, forked_from=0):
        content = struct.pack("<Iii", kind, process, forked_from) + "".join(f"{text}\0" for text in texts).encode()
        return bytes([len(content)]) + content

    def load(name, asker=""):
        return message(asked, name, asker) + message(found, f"../{name}", "/a/b") + message(opened, f"/a/{name}")

    start = message(started, "/a/app", "app", "./app", "/lib:x", "/a") + load("libc.so.6") + message(settled)
    front = load("libcudnn.so.9") + load("libcublas.so.12", "/a/libcudnn.so.9") + message(settled)
    missed = message(asked, "libcudnn_ops.so.9", "/a/libcudnn.so.9", process=2, forked_from=1)
    return [start + front + missed, start + front + message(dropped, "/a/libcudnn.so.9")]


def log(host, _):
    return [text.encode(encoding) for text in LOGS for encoding in ("utf-8", "utf-16", "gbk")]


def batch_file(host, _):
    return [text.encode() for text in launchers.BATCH_FILES.values()]


def shell_file(host, _):
    tools = "conda activate ml\nuv run --project /app a.py\nsource /venv/bin/activate\n/venv/bin/python -sE ~/a.py"
    return [text.encode() for text in [*launchers.SHELL_SCRIPTS.values(), tools]]


def settings(host, _):
    return [
        b'{/* a */ "python.defaultInterpreterPath": "${workspaceFolder}/../venv", // b\n "c": [1,],}',
        b'<a project-jdk-name="P (ml)" project-jdk-type="Python SDK"/><name value="P (ml)"/><homePath value="&amp;"/>',
        b'{"argv": ["bash", "-c", "/venv/bin/python -m a"], "env": {"PATH": "/a:${PATH}"}}',
        b'{"cells": [], "metadata": {"kernelspec": {"name": "python3", "display_name": "ml (3.12.1)"}}}',
        b'name: "ml"\nenvs_dirs:\n  - \'/a\' # b\n[virtualenvs]\npath = "/c"\n',
        b"#!/usr/bin/env -S python3.12 -u\n# /// script\n3.13t\n",
        b'MZ\0#!"C:\\venv\\python.exe"\n__main__.py',
    ]


def toml(host, _):
    return [
        b"[[index]]\nname = \"a\" # b\nurl = 'http://a/'\ndefault = true\n",
        b'[pip]\n"find-links" = ["file:///a", "~/b",]\n',
        b'a.b = {c = [1, -2.5, 1979-05-27 07:32:00], d = """\n\\u4e2d\\\n \\x41\\U0001F600\\t""""}\nno-index = true',
    ]


def python_path(host, _):
    return [
        b"../a\n# b\nimport site; site.addsitedir('/venv'); sys.path.insert(0, r'/other')\nimport site\n",
        b"import __editable__a\nMAPPING = {'a.b': '/x/a/b'}\nF.map_module('c', '/c.py')\nPATH_PLACEHOLDER = 'p'\n",
        b'home = "/venv/bin"\nversion_info = 3.12.1\ninclude-system-site-packages = true\n',
    ]


def formats(host, _):
    return [bytes(range(start, 256, 7)) for start in range(7)]


# Each target's seeds, and the runs of its short round.
TARGETS = {
    "pe": (pe, 10000),
    "elf": (elf, 10000),
    "gpu-code": (gpu_code, 20000),
    "specifier": (specifier, 20000),
    "packaging": (packaging, 3000),
    "ld-cache": (ld_cache, 20000),
    "zip": (zips, 10000),
    "arriving-zip": (zips, 2000),
    "record": (record, 20000),
    "rar": (rar, 50000),
    "manifest": (manifest, 1500),
    "downloads": (downloads, 3000),
    "packages": (packages, 10000),
    "lock": (lock, 1500),
    "snapshot": (snapshot, 200),
    "traced-snapshot": (traced_snapshot, 200),
    "audit": (audit, 500),
    "journal": (journal, 1000),
    "receipt": (receipt, 1000),
    "profile": (profile, 5000),
    "batch-file": (batch_file, 1500),
    "shell-file": (shell_file, 1500),
    "settings": (settings, 400),
    "toml": (toml, 5000),
    "python-path": (python_path, 600),
    "format": (formats, 5000),
    "log": (log, 400),
}


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_the_parser(request, linux, mirror, target):
    make_seeds, runs = TARGETS[target]
    seconds = request.config.getoption("--fuzz-seconds")
    if target.endswith("snapshot"):
        seeds = make_seeds(request.getfixturevalue("windows"), linux)
    else:
        seeds = make_seeds(linux, mirror)
    corpus = CACHE / "fuzz" / target if seconds else linux.root / "corpus"
    for number, seed in enumerate(seeds):
        write(corpus / f"seed{number}", seed)
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
    done = subprocess.run(
        [FUZZER, *length, "-timeout=60", "-malloc_limit_mb=256", f"-artifact_prefix={FUZZER.parent}/{target}-", corpus],
        env={"FUZZ_TARGET": target, "FUZZ_FOLDER": linux.root / "fuzz", "PATH": "/usr/bin"},
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-5000:]
    # A target that stops at its first check would pass too.
    assert int(re.findall(r"cov: (\d+)", done.stderr)[-1]) > 50
