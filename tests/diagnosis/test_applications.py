"""Applications as targets, judged by the real loader: doctor is right about each, and fix repairs it."""

import json
import shutil

import pytest
from support import applications as apps
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.hosts import tree, write

FIX = ("fix", "--yes", "--accept-license", "--source", "pypi")


def stock(host, mirror):
    for cuda, version in (("12", "12.6.77"), ("13", "13.0.96")):
        mirror.cudnn_wheel(host.system, "9.5.0" if cuda == "12" else "9.14.0", cuda)
        mirror.cuda_wheels(host.system, version)
    mirror.serve(host)


def cuda(host, component, version="12"):
    return st.cuda_names(host.system, version)[component]


def front(host):
    return st.cudnn_name(host.system, 9)


def consumers(outcome):
    return [consumer["name"] for consumer in outcome.json["consumers"]]


def goes_from_failing_to_loading(host, mirror, target, loads):
    stock(host, mirror)
    folder = target if target.is_dir() else target.parent
    before = tree(folder.parent if folder.name == "bin" else folder)
    assert not loads()
    assert host.run("doctor", target, status=1).json["verdict"] == "problems"
    outcome = host.run(*FIX, target)
    assert loads() and "LD_LIBRARY_PATH" not in str(outcome.json.get("notes"))
    assert host.run("doctor", target).codes("error") == []
    assert host.run(*FIX, target).json["changed"] is False
    host.run("undo", "--yes")
    assert tree(folder.parent if folder.name == "bin" else folder) == before
    return outcome


@pytest.mark.parametrize(
    "relative", ["resources/app.asar.unpacked/node_modules/a/build/Release/a.node", "plugins/64bit/{library}"]
)
def test_a_plug_in_at_any_depth(host, mirror, relative):
    app = apps.host_program(host, host.root / "我的 app")
    path = app.parent / relative.format(library=apps.library_name(host, "filter"))
    plug_in = apps.plug_in(host, path, [cuda(host, "cublas"), front(host)], runpath="$ORIGIN")
    assert consumers(host.run("doctor", app.parent, status=1)) == [plug_in.name]

    def loads():
        # Node searches beside the add-on. Another host may search beside itself instead.
        ways = [{}] if plug_in.suffix == ".node" else [{}, {"STANDIN_PLAIN_SEARCH": "1"}]
        usual = host.env
        statuses = []
        for way in ways:
            host.env = usual | way
            statuses.append(host.start(app, plug_in).status)
        host.env = usual
        return not any(statuses)

    goes_from_failing_to_loading(host, mirror, app, loads)


ADD_ON = "void *napi_register_module_v1(void *environment, void *exports) { return exports; }"


@pytest.mark.skipif(not shutil.which("node", path="/usr/bin"), reason="needs Node.js")
def test_an_add_on_that_real_node_requires(linux, mirror):
    inputs = {name: st.shared("linux", name, "") for name in ("libcublas.so.12", "libcudnn.so.9")}
    content = st.shared("linux", "a.node", ADD_ON, "-Wl,-rpath,$ORIGIN", inputs=inputs)
    add_on = st.put(linux.root / "project/node_modules/a/build/Release", {"a.node": content}) / "a.node"
    script = write(linux.root / "project/main.js", f"require({str(add_on)!r})")
    log = write(linux.root / "error.log", linux.start("node", script).err)
    assert linux.run("explain", log, "--for", script.parent, status=1).json["causes"][0]["status"] == "confirmed"
    goes_from_failing_to_loading(linux, mirror, script.parent, lambda: linux.start("node", script).status == 0)


def test_each_of_two_plug_ins_gets_only_what_it_uses(linux, mirror):
    app = apps.host_program(linux, linux.root / "app")
    first = apps.plug_in(linux, app.parent / "a/liba.so", ["libcufft.so.11"], runpath="$ORIGIN")
    second = apps.plug_in(linux, app.parent / "b/libb.so", ["libcufft.so.11", "libcudart.so.12"], runpath="$ORIGIN")
    goes_from_failing_to_loading(
        linux, mirror, app.parent, lambda: not linux.start(app, first).status and not linux.start(app, second).status
    )
    assert not any("cudnn" in name for name in mirror.downloads())


def test_a_plug_in_may_import_its_hosts_library(linux):
    app = apps.host_program(linux, linux.root / "app")
    core = apps.plug_in(linux, app.parent / "lib/libcore.so", [])
    plug_in = apps.plug_in(linux, app.parent / "plugins/liba.so", [core.name, "libcudart.so.12"], runpath="$ORIGIN")
    st.put(plug_in.parent, st.cuda_libraries("linux", "12"))
    apps.plug_in(linux, app.parent / "plugins/win/a.so", [])
    write(app.parent / "plugins/a.dll", st.binary("windows", "a.dll", ["cudart64_12.dll"]))
    assert linux.start(app, core, plug_in).status == 0
    outcome = linux.run("doctor", app)
    assert outcome.codes("error") == [] and consumers(outcome) == ["liba.so"]


def frozen_folder(host, contents="_internal"):
    archive = apps.frozen_archive({}, contents if contents != "." else None)
    app = apps.host_program(host, host.root / "我的 app", attached=archive)
    return app, pythons.Environment(host, app.parent, app, app.parent / contents)


def starts_frozen(host, app, site, *files):
    """As PyInstaller's launcher prepares the search."""
    usual = dict(host.env), host.search_path
    host.set(STANDIN_DLL_FOLDER=site)
    host.search_path = [] if host.windows else [site]
    status = host.start(app, *files).status
    host.env, host.search_path = usual
    return status == 0


@pytest.mark.parametrize("contents", ["_internal", "."])
def test_pyinstallers_folder_with_onnxruntime(host, mirror, contents):
    app, inside = frozen_folder(host, contents)
    fw.onnxruntime(inside)
    provider = next(inside.site.glob("onnxruntime/capi/*cuda*"))
    assert consumers(host.run("doctor", app, status=1)) == ["ONNX Runtime"]
    goes_from_failing_to_loading(host, mirror, app.parent, lambda: starts_frozen(host, app, inside.site, provider))


def test_a_frozen_ctranslate2_gets_the_cudnn_for_its_own_cuda(host, mirror):
    app, inside = frozen_folder(host)
    fw.ctranslate2(inside)
    stock(host, mirror)
    st.put(st.toolkit(host, "13.0")[1], st.cudnn(host.system, "9.14.0", "13"))
    host.run(*FIX, app.parent)
    assert [name.split("-")[0] for name in sorted(mirror.downloads())] == ["nvidia_cublas_cu12", "nvidia_cudnn_cu12"]
    assert host.run("doctor", app).library(st.cudnn_name(host.system, 9, "ops"))["version"] == "9.5.0"


def test_an_incomplete_bundled_cudnn_is_replaced_and_not_joined_by_another(linux, mirror):
    app, inside = frozen_folder(linux)
    module = inside.site / "mine" / fw.library(inside, "mine", "_ext", ["libcudnn.so.9"], True, rpath="$ORIGIN/lib")
    bundled = st.put(inside.site / "mine/lib", st.cudnn("linux", "9.1.0"))
    (bundled / "libcudnn_cnn.so.9").unlink()
    stock(linux, mirror)
    assert not starts_frozen(linux, app, inside.site, module)
    linux.run(*FIX, app)
    assert starts_frozen(linux, app, inside.site, module)
    assert {path.parent for path in app.parent.rglob("libcudnn*")} == {bundled}


def test_a_frozen_package_that_has_lost_its_only_user_of_cuda(host):
    app, inside = frozen_folder(host)
    st.put(inside.site, st.cuda_libraries(host.system, "12"))
    library = inside.site / fw.library(inside, ".", "rays", [st.cuda_names(host.system, "12")["cudart"]])
    module = inside.site / "scans" / fw.library(inside, "scans", "_core.abi3", [library.name], True)
    for stem, needs in (("_a", []), ("_b", []), ("_threads", ["tbb12.dll" if host.windows else "libtbb.so.99"])):
        fw.library(inside, "compiler", f"{stem}.abi3", needs, True)
    assert starts_frozen(host, app, inside.site, module) and consumers(host.run("doctor", app)) == ["scans"]

    library.unlink()
    outcome = host.run("doctor", app, status=1)
    assert not starts_frozen(host, app, inside.site, module) and consumers(outcome) == ["scans"]
    assert outcome.codes("error") == ["library-not-found"] and "reinstall" in outcome.json["findings"][0]["fix"]


def one_file(host, files, folder="app"):
    return apps.host_program(host, host.root / folder, attached=apps.frozen_archive(files))


def test_pyinstallers_one_file_is_read_without_being_run(host):
    name = "_ext.pyd" if host.windows else "_ext.so"
    files = {f"mine/{name}": st.binary(host.system, name, [front(host), cuda(host, "cudart")])}
    files |= st.cuda_libraries(host.system, "12") | st.cudnn(host.system)
    app = one_file(host, files)
    healthy = host.run("doctor", app)
    assert healthy.codes("error") == [] and consumers(healthy) == ["mine"]
    assert healthy.library(front(host))["path"].startswith(host.native(app))
    assert host.run("verify", app, "--up-to", "load").json["cudnn"]["number"] == 90500

    del files[st.cudnn_name(host.system, 9, "cnn")]
    app = one_file(host, files)
    assert host.run("doctor", app.parent, status=1).codes("error") == ["incomplete-cudnn"]
    left = host.run(*FIX, app, status=1).json
    assert not left["changed"] and "inside the one-file program" in left["findings"][0]["fix"]
    assert not list((host.root / "temp").iterdir())


def test_a_snapshot_replays_what_was_inside_a_one_file_program(linux):
    app = one_file(linux, {"a/_ext.so": st.binary("linux", "_ext.so", ["libcudart.so.12"])})
    linux.run("snapshot", app, "-o", "mine.json")
    app.unlink()
    replayed = linux.run("doctor", "--from", "mine.json", status=1)
    assert replayed.codes("error") == ["cuda-not-found"] and consumers(replayed) == ["a"]


def test_a_one_file_program_inside_another_application(linux):
    app = apps.host_program(linux, linux.root / "app")
    one_file(linux, {"a/_ext.so": st.binary("linux", "_ext.so", ["libcudart.so.12"])}, "app/resources/server")
    assert linux.run("doctor", app, status=1).codes("error") == ["cuda-not-found"]


def cut(content):
    return content[: len(content) - 200]


LAUNCHER = 'const char *option = "pyi-runtime-tmpdir"; int main(void) { return 0; }'
NUITKA = 'const char *text = "Error, couldn\'t find attached data header."; int main(void) { return 0; }'
DOTNET = r'char mark[] = "\1\0\0\0\0\0\0\0\x8B\x12\x02\xB9\x6A\x61\x20\x38\x72\x7B\x93\x02\x14\xD7\xA0\x32";'
UNREAD = {
    "cut short": lambda: cut(st.compiled("linux", LAUNCHER) + apps.frozen_archive({"a.so": bytes(999)})),
    "damaged": lambda: (
        apps.host_bytes("linux") + apps.frozen_archive({"a.so": bytes(999)}).replace(b"\x63\x60\x18", b"\xff\xff\xff")
    ),
    "leaves its folder": lambda: st.compiled("linux", LAUNCHER) + apps.frozen_archive({"../a.so": b"x"}),
    "links out of its folder": lambda: apps.host_bytes("linux") + apps.frozen_archive({"a.so": b"x", "b": "../.."}),
    "nuitka": lambda: st.compiled("linux", NUITKA),
    "dotnet": lambda: st.compiled("linux", DOTNET + "int main(void) { return 0; }"),
    "appimage": lambda: apps.host_bytes("linux")[:8] + b"AI\2" + apps.host_bytes("linux")[11:],
}


@pytest.mark.parametrize("case", UNREAD)
def test_a_program_whose_inside_is_not_read_is_never_called_fine(linux, case):
    app = st.put(linux.root / "app", {"app": UNREAD[case]()}) / "app"
    report = linux.run("doctor", app, "--strict", status=3).json
    assert report["verdict"] == "incomplete" and str(app) in [entry["what"] for entry in report["unchecked"]]
    assert not list((linux.root / "temp").iterdir())


def test_a_wheels_own_cudnn_that_nuitka_has_moved_to_the_top(linux):
    app = apps.host_program(linux, linux.root / "app.dist")
    renamed = "libcudnn-74a4c495.so.9.1.0"
    st.put(app.parent, {renamed: st.cudnn("linux", "9.1.0", front=renamed)[renamed]})
    apps.plug_in(linux, app.parent / "libcore.so", [renamed], rpath="$ORIGIN")
    st.put(app.parent, st.cudnn("linux", "9.5.0") | st.cuda_libraries("linux", "12"))
    assert linux.run("doctor", app.parent).codes("error") == []


def test_a_conda_program_gets_its_libraries_where_it_looks(linux, mirror):
    prefix = write(linux.root / "env/conda-meta/history").parents[1]
    apps.plug_in(linux, prefix / "lib/libggml-cuda.so", ["libcublas.so.12"], rpath="$ORIGIN/.")
    apps.plug_in(linux, prefix / "lib/libother-cuda.so", ["libcufft.so.11"])
    app = st.program(linux, prefix / "bin", ["libggml-cuda.so"], rpath="$ORIGIN/../lib")
    goes_from_failing_to_loading(linux, mirror, app, lambda: linux.start(app).status == 0)
    assert [name.split("-")[0] for name in mirror.downloads()] == ["nvidia_cublas_cu12"]

    linux.run("use", "cuda@12", "--for", app, "--yes")
    assert linux.start(app).status == 0 and not list(prefix.glob("bin/*.so*"))


def test_fix_fetches_nothing_for_a_library_that_was_renamed_from_another_cuda(linux, mirror):
    app = st.program(linux, linux.root / "app/bin", ["libcublas.so.12"], rpath="$ORIGIN")
    renamed = st.binary("linux", "libcublas.so.13", ["libcublasLt.so.13"])
    linux.search_path.append(st.put(linux.root / "links", {"libcublas.so.12": renamed}))
    stock(linux, mirror)
    assert linux.start(app).status != 0
    linux.run(*FIX, app, status=None)
    assert [name.split("-")[0] for name in mirror.downloads()] == ["nvidia_cublas_cu12"]


def test_doctor_advises_fix_where_fix_can_copy_a_library_that_is_elsewhere(linux):
    app = st.program(linux, linux.root / "app/bin", ["libcudart.so.12"], rpath="$ORIGIN/../lib")
    st.toolkit(linux, "12.4")
    assert linux.run("doctor", app, status=1).json["findings"][0]["fix"].startswith("cudnnctl fix")
    assert linux.run("fix", app, "--dry-run").codes("error") == []
    linux.run("fix", app, "--yes", "--offline")
    assert linux.start(app).status == 0


def test_a_back_end_that_a_library_opens_is_found_among_other_programs(linux):
    prefix = write(linux.root / "env/conda-meta/history").parents[1]
    apps.plug_in(linux, prefix / "lib/libggml.so", [])
    apps.plug_in(linux, prefix / "bin/libggml-cuda.so", ["libcublas.so.12"])
    app = st.program(linux, prefix / "bin", ["libggml.so"], rpath="$ORIGIN/../lib")
    assert consumers(linux.run("doctor", app, status=1)) == ["libggml-cuda.so"]


def test_one_working_back_end_is_no_alarm(host):
    app = apps.host_program(host, host.root / "Ollama" / ("." if host.windows else "bin"), "ollama")
    libraries = host.root / "Ollama/lib/ollama"
    base = apps.plug_in(host, libraries / apps.library_name(host, "ggml-base"), [])
    for version in ("12", "13"):
        path = libraries / f"cuda_v{version}" / apps.library_name(host, "ggml-cuda")
        apps.plug_in(host, path, [base.name, cuda(host, "cublas", version)])
    assert host.run("doctor", app, status=1).codes("error") == ["cuda-not-found"]

    st.put(libraries / "cuda_v12", st.cuda_libraries(host.system, "12"))
    outcome = host.run("doctor", app)
    assert outcome.codes("error") == [] and len(outcome.json["consumers"][0]["files"]) == 2


def test_a_launcher_script_is_not_run_and_is_named(linux):
    app = st.program(linux, linux.root / "app", ["libcudart.so.12"])
    st.put(app.parent / "third_party", st.cuda_libraries("linux", "12"))
    assert linux.run("doctor", app, status=1).codes("error") == ["library-not-on-path"]
    script = write(app.parent / "run.sh", 'export LD_LIBRARY_PATH="$(dirname "$0")/third_party"\nexec ./app\n')
    assert str(script) in [entry["what"] for entry in linux.run("doctor", app).json["unchecked"]]


def test_a_program_in_downloads_is_not_judged_by_its_neighbours(linux):
    app = apps.host_program(linux, linux.root / "Downloads")
    apps.plug_in(linux, app.parent / "other/liba.so", ["libcudart.so.12"])
    assert linux.run("doctor", app).json["verdict"] == "nothing-recognised"


def dotnet(host, *names):
    app = apps.host_program(host, host.root / "bin/Debug/net8.0")
    native = "runtimes/win-x64/native" if host.windows else "runtimes/linux-x64/native"
    assets = {f"{native}/{apps.library_name(host, name)}": {"assetType": "native"} for name in names}
    write(app.parent / "app.deps.json", json.dumps({"targets": {"a": {"runtimeTargets": assets}}}, indent=2))
    shared = apps.library_name(host, "onnxruntime_providers_shared")
    apps.plug_in(host, app.parent / native / apps.library_name(host, "onnxruntime"), [], strings=[shared])
    return app, app.parent / native


def test_a_dotnet_program_with_the_cpu_build(host):
    app, _ = dotnet(host, "onnxruntime")
    outcome = host.run("doctor", app, status=1)
    assert outcome.codes("error") == ["cpu-only-package"] and "pip" not in outcome.json["findings"][0]["fix"]


def test_a_dotnet_program_that_lacks_a_part_of_its_own(linux):
    app, native = dotnet(linux, "onnxruntime", "onnxruntime_providers_cuda")
    linux.search_path.append(st.put(linux.root / "cuda", st.cuda_libraries("linux", "12") | st.cudnn("linux")))

    def missing():
        return [
            item["message"]
            for item in linux.run("doctor", app, status=None).json["findings"]
            if item["severity"] == "error"
        ]

    assert "providers_cuda" in missing()[0]
    apps.plug_in(linux, native / "libonnxruntime_providers_cuda.so", fw.needs_of("linux", "12", 9))
    assert "providers_shared" in missing()[0]
    apps.plug_in(linux, native / "libonnxruntime_providers_shared.so", [])
    assert missing() == []


LINKED_CORE = """
#include <dlfcn.h>
int main(void) {
    return !dlopen("libonnxruntime_providers_shared.so", RTLD_NOW) ||
           !dlopen("libonnxruntime_providers_cuda.so", RTLD_NOW);
}
"""


@pytest.mark.parametrize("options", [[], ["-Wl,-rpath,$ORIGIN"]])
def test_a_program_with_onnxruntime_linked_in_has_to_search_for_its_providers(linux, options):
    app = st.put(linux.root / "app", {"app": st.compiled("linux", LINKED_CORE, *options)}) / "app"
    apps.plug_in(linux, app.parent / "libonnxruntime_providers_shared.so", [])
    apps.plug_in(linux, app.parent / "libonnxruntime_providers_cuda.so", fw.needs_of("linux", "12", 9))
    linux.search_path.append(st.put(linux.root / "cuda", st.cuda_libraries("linux", "12") | st.cudnn("linux")))
    outcome = linux.run("doctor", app, status=linux.start(app).status)
    assert outcome.codes("error") == ([] if options else ["library-not-on-path"])
    assert options or "LD_LIBRARY_PATH" in outcome.json["findings"][0]["fix"]
