"""What `trace` makes of the loads that it sees."""

import json

import pytest
from support import frameworks as fw
from support import pythons, wheels
from support import standins as st
from support.hosts import write
from support.tracing import library_name, loads, program, trace

FRONT = "libcudnn.so.9"


def differences(outcome):
    return {item["name"]: item for item in outcome.json["observed"]["differences"]}


def test_probes_raise_no_alarm(linux):
    st.driver(linux)
    app = program(linux)
    st.put(app.parent, st.cudnn("linux") | st.cuda_libraries("linux", "12"))
    probes = ["libnuma.so.9", "libcudnn.so.10", "/nowhere/libcudnn.so.9", "libcupti.so.12", "libcudart.so.11.0"]
    steps = [*(f"try={name}" for name in probes), "need=libcudart.so.12", f"need={FRONT}", "call=cudnnGetVersion"]

    seen = trace(linux, app, *steps, "try=libcudnn.so.8")
    assert not seen.codes("error", "warning") and seen.json["verdict"] == "ok"
    assert [load["harmless"] for load in seen.json["observed"]["loads"] if not load["path"]] == [True] * 6

    # Nor do they when the command fails for a reason of its own.
    assert not trace(linux, app, *steps, "exit=2", status=1).codes("error", "warning")


def test_a_version_that_the_command_dies_of_is_no_probe(linux):
    app = program(linux)
    st.put(app.parent, st.cudnn("linux") | st.cuda_libraries("linux", "12"))
    assert trace(linux, app, f"need={FRONT}", "need=libcudnn.so.8", status=1).codes("error") == ["cudnn-major-mismatch"]


def test_any_library_that_the_command_dies_of_is_named(linux):
    seen = trace(linux, program(linux), "try=libnuma.so.9", "need=libmine.so.1", status=1)
    (finding,) = (finding for finding in seen.json["findings"] if finding["severity"] == "error")
    assert finding["code"] == "library-not-found" and "libmine" in finding["message"]
    assert "libnuma" not in finding["message"]


def test_a_silent_fall_back_is_named(host):
    app = program(host)
    plugin = library_name(host, "gpu_backend")
    st.put(app.parent, {plugin: st.binary(host.system, plugin, [st.cuda_names(host.system, "12")["cublas"]])})
    seen = trace(host, app, f"try={plugin}", status=1)
    assert seen.json["observed"]["exit"] == 0
    assert seen.codes("error") == ["cuda-not-found"] and "framework-fell-back" in seen.codes("warning")


def test_a_batch_file_does_not_hide_its_programs_failure(windows):
    app = program(windows)
    launcher = write(windows.root / "run.bat", f'@"{windows.native(app)}" try=probe.dll need=mine.dll\r\n@exit 0\r\n')
    seen = trace(windows, launcher, status=1)
    assert seen.json["observed"]["exit"] == 0
    assert seen.json["observed"]["failed_programs"] == [
        {"path": windows.native(app), "exit": 3, "failed_to_load": True, "uses_gpu": False}
    ]
    assert seen.codes("error") == ["library-not-found"] and "framework-fell-back" not in seen.codes()
    assert "mine.dll" in seen.json["findings"][0]["message"] and loads(seen, "probe.dll")[0]["harmless"]


@pytest.mark.wording
@pytest.mark.parametrize(("status", "has_problem"), [(1, True), (0x10000, False)])
def test_a_batch_file_does_not_hide_a_later_failure_of_a_gpu_program(windows, status, has_problem):
    app = program(windows)
    st.put(app.parent, st.cudnn("windows") | st.cuda_libraries("windows", "12"))
    launcher = write(
        windows.root / "run.bat", f'@"{windows.native(app)}" need=cudnn64_9.dll exit={status}\r\n@exit 0\r\n'
    )
    said = windows.text("trace", "--", launcher)
    assert said.status == has_problem
    assert ("which it started, ended with status" in said.out) == ("The command failed" in said.out) == has_problem


@pytest.mark.wording
def test_errors_in_files_are_not_blamed_for_a_failure_before_any_load(linux):
    fw.ctranslate2(env := pythons.venv(linux))
    said = linux.text("trace", "--", env.python, "-c", "import absent")
    assert said.status == 1 and "may not be why the command failed" in said.out


@pytest.mark.wording
def test_a_whole_command_in_quotes_is_told_to_leave_them_out(linux):
    assert "leave out the quotes" in linux.text("trace", "--", "python app.py").err


@pytest.mark.parametrize(("words", "status"), [("libnvrtc.so.12 is missing", 1), ("all is well", 0)])
def test_a_missed_compiler_counts_where_the_output_names_it(linux, words, status):
    trace(linux, program(linux), "try=libnvrtc.so.12", f"say={words}", status=status)


@pytest.mark.wording
def test_a_command_that_cannot_start_is_told_why(linux):
    script = write(linux.root / "run.sh", b"#!/bin/sh\r\ntrue\r\n")
    script.chmod(0o755)
    assert "LF line ends" in linux.text("trace", "--", script).err
    assert "before the word cudnnctl" in linux.text("trace", "--", "A=1", "true").err


@pytest.mark.wording
def test_a_shells_status_for_a_crash_is_put_in_words(linux):
    assert "a program has crashed" in linux.text("trace", "--", "sh", "-c", "exit 139").out


def test_a_part_that_cudnn_misses_is_one_finding(host):
    app = program(host)
    files = st.cudnn(host.system) | st.cuda_libraries(host.system, "12")
    part = st.cudnn_name(host.system, 9, "ops")
    st.put(app.parent, {name: content for name, content in files.items() if name != part})

    seen = trace(host, app, f"need={st.cudnn_name(host.system, 9)}", "call=cudnnOpsVersionCheck", status=1)
    assert loads(seen, part)[0]["asked_by"] == st.cudnn_name(host.system, 9) and not loads(seen, part)[0]["harmless"]
    assert seen.codes("error") == ["incomplete-cudnn"]
    assert "trace --fix -- " in seen.json["findings"][0]["fix"]


def test_what_a_successful_command_never_asked_for_is_only_a_warning(linux):
    app = program(linux)
    st.put(app.parent, {FRONT: st.cudnn("linux")[FRONT]})
    seen = trace(linux, app, f"need={FRONT}")
    assert "incomplete-cudnn" in seen.codes("warning") and "framework-fell-back" not in seen.codes()


def test_a_cudnn_that_was_only_loaded_with_its_folder_needs_no_parts(windows):
    env = pythons.venv(windows)
    fw.ctranslate2(env, "4.9.4")
    code = (
        "import ctypes, glob, sys; [ctypes.CDLL(path) for path in glob.glob(glob.escape(sys.argv[1]) + '/*.dll')]; 1/0"
    )
    command = [env.python, "-c", code, env.site / "ctranslate2"]
    assert "incomplete-cudnn" in trace(windows, *command, status=1).codes("error")

    fw.library(env, "ctranslate2", "ctranslate2", strings=["cublas64_12.dll"])
    assert "incomplete-cudnn" not in trace(windows, *command, status=1).codes()


def test_releases_that_really_mix_are_an_error(linux):
    app = program(linux)
    st.put(app.parent, st.cudnn("linux", "9.5.0") | st.cuda_libraries("linux", "12"))
    other = st.put(linux.root / "other", st.cudnn("linux", "9.1.0"))
    steps = [f"need={other}/libcudnn_ops.so.9", f"need={FRONT}", "call=cudnnGetVersion", "call=cudnnOpsVersionCheck"]
    assert trace(linux, app, *steps, status=1).codes("error") == ["mixed-cudnn-sublibraries"]


PREPARES = """
import ctypes, glob, os, sys
folder, site = sys.argv[1:]
if os.name == "nt":
    os.add_dll_directory(folder)
    os.environ["PATH"] = folder + ";" + os.environ["PATH"]
else:
    [ctypes.CDLL(path) for path in glob.glob(folder + "/*")]
for part in ("shared", "cuda"):
    for path in glob.glob(glob.escape(site) + f"/onnxruntime/capi/*providers_{part}*"):
        ctypes.CDLL(path)
"""


@pytest.fixture
def prepared(host):
    """An environment whose files fail, and a command that gets it to work with libraries from a folder of its own."""
    env = pythons.venv(host)
    fw.onnxruntime(env)
    folder = st.put(host.root / "private", st.cudnn(host.system) | st.cuda_libraries(host.system, "12"))
    return env, [env.python, write(host.root / "prepares.py", PREPARES), folder, env.site]


def test_the_run_outranks_the_prediction_and_a_snapshot_replays_both(host, prepared, request):
    env, command = prepared
    assert host.run("doctor", env.folder, status=1).codes("error")

    seen = trace(host, *command, flags=["-o", host.root / "run.json"])
    difference = differences(seen)[st.cudnn_name(host.system, 9)]
    assert difference["predicted"] == {"status": "not-found", "path": None}
    assert difference["observed"]["status"] == "loaded" and "private" in difference["observed"]["path"]

    # A maintainer replays it on Linux, without any of the files.
    snapshot = (host.root / "run.json").read_text()
    assert "prepares.py" not in snapshot
    linux = request.getfixturevalue("linux")
    replayed = linux.run("doctor", "--from", write(linux.root / "sent.json", snapshot))
    assert replayed.codes() == seen.codes() and differences(replayed).keys() == differences(seen).keys()
    assert len(replayed.json["observed"]["loads"]) == len(seen.json["observed"]["loads"])


FINDER = """
import ctypes, subprocess, sys
ctypes.CDLL(sys.argv[1])
def tries(names):
    return f"import ctypes, contextlib\\nfor name in {names}:\\n with contextlib.suppress(OSError): ctypes.CDLL(name)"
exec(sys.argv[2])
"""


@pytest.fixture
def finder(linux):
    """Traces code beside a CuPy that finds NVIDIA's wheels by itself, and only when it needs them."""
    env = pythons.venv(linux)
    st.driver(linux)
    module = st.binary("linux", "_core.so", strings=["libcuda.so.1"], defines=["PyInit__core"])
    wheels.install(env, "cupy-cuda12x", "14.0", {"cupy/_core.so": module}, ["cuda-pathfinder"])
    wheels.install(env, "cuda-pathfinder", "1.10", {})
    fw.pip_cuda(env)
    st.put(env.site / "nvidia/cuda_nvrtc/lib", {"libnvrtc.so.12": st.binary("linux", "libnvrtc.so.12")})
    command = [env.python, write(linux.root / "finder.py", FINDER), env.site / "cupy/_core.so"]
    return env, lambda code, status: trace(linux, *command, code, status=status)


def test_a_helper_that_only_tries_the_systems_search_raises_no_alarm(finder):
    _, run = finder
    seen = run("subprocess.run([sys.executable, '-c', tries(['libcudart.so.12'])])", status=0)
    assert not seen.codes("error", "warning") and loads(seen, "libcudart.so.12")[0]["harmless"]

    # Where nothing else accounts for the failure, the helper's does.
    seen = run(
        "subprocess.run([sys.executable, '-c', 'import ctypes; ctypes.CDLL(\"libcudart.so.12\")']); 1/0", status=1
    )
    assert seen.codes("error") == ["pip-libs-not-on-loader-path"]


def test_of_the_versions_that_were_tried_the_packages_own_is_blamed(finder):
    env, run = finder
    (env.site / "nvidia/cufft/lib/libcufft.so.11").unlink()
    seen = run("exec(tries(['libcufft.so.12', 'libcufft.so.11'])); 1/0", status=1)
    # Nor are the wheels that it did not get as far as opening.
    assert seen.codes("error") == ["cuda-not-found"] and "libcufft.so.11" in seen.json["findings"][0]["message"]


def test_a_wheel_that_was_only_asked_about_is_not_blamed(finder):
    env, run = finder
    cublas, below = "libcublas.so.12", "libcublasLt.so.12"
    st.put(env.site / "nvidia/cublas/lib", {cublas: st.binary("linux", cublas, [below])})
    (env.site / "nvidia/cublas/lib" / below).unlink()
    # Its complaint lists the files that it did find.
    for order in ([cublas, below], [below, "libcublas.so.13", cublas]):
        seen = run(f"exec(tries({order})); sys.exit('no {below} beside {cublas}')", status=1)
        assert seen.codes("error") == ["cuda-not-found"]
    assert "pip-libs-not-on-loader-path" in run(f"exec(tries({[cublas]})); 1/0", status=1).codes("error")

    # It may also try another CUDA's name, and then name neither.
    seen = run(f"exec(tries({['libcublasLt.so.13', below]})); 1/0", status=1)
    assert seen.codes("error") == ["cuda-not-found"]


def test_a_complaint_that_names_a_library_but_not_its_file(linux):
    code = "import ctypes, contextlib, sys\nwith contextlib.suppress(OSError): ctypes.CDLL('libnvrtc.so.12')\n"
    command = [pythons.venv(linux).python, "-c", code + "import _ssl; sys.exit(sys.argv[1])"]
    assert trace(linux, *command, 'no "known nvrtc library"', status=1).codes("error") == ["cuda-not-found"]
    assert not trace(linux, *command, "nvrtc is optional\nno such user", status=1).codes("error")


def test_plug_ins_that_build_on_one_that_failed_are_not_blamed(linux):
    app = program(linux)
    base = st.binary("linux", "libgpu.so", ["libcufft.so.11"])
    folder = st.put(
        linux.root / "plugins",
        {"libgpu.so": base, "libmore.so": st.binary("linux", "libmore.so", ["libgpu.so", "libcufft.so.11"])},
    )
    seen = trace(linux, app, f"try={folder}/libgpu.so", f"try={folder}/libmore.so", status=1)
    assert seen.codes("error") == ["cuda-not-found"]


def test_a_library_that_a_package_gives_up_on_without_a_load(linux):
    env = pythons.venv(linux)
    fw.onnxruntime(env)
    runtime = st.put(linux.root / "private", st.cuda_libraries("linux", "12")) / "libcudart.so.12"
    command = [env.python, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]); sys.exit(sys.argv[2])", runtime]
    assert "cuda-not-found" in trace(linux, *command, "libcufft.so.11 is in no wheel", status=1).codes("error")
    assert not trace(linux, *command, "no such user", status=1).codes("error")


def test_a_damaged_file_is_not_made_good_by_an_earlier_namesake(linux):
    content = st.binary("linux", "core.so")
    whole = write(linux.root / "a/core.so", content)
    cut = write(linux.root / "b/core.so", content[: len(content) // 4])
    seen = trace(linux, program(linux), f"need={whole}", f"try={cut}", "exit=1", status=1)
    assert seen.codes("error") == ["bad-library-file"]


def test_a_folder_that_was_added_and_removed_is_not_searched(windows):
    env = pythons.venv(windows)
    needed = st.cuda_names("windows", "12")["cublas"]
    folder = st.put(windows.root / "private", st.cuda_libraries("windows", "12"))
    plugin = (
        st.put(windows.root / "plugins", {"plugin.dll": st.binary("windows", "plugin.dll", [needed])}) / "plugin.dll"
    )
    code = "import ctypes, os, sys; os.add_dll_directory(sys.argv[1]).close(); ctypes.CDLL(sys.argv[2])"

    seen = trace(windows, env.python, "-c", code, folder, plugin, status=1)
    assert [(load["asked_by"], load["error"]) for load in loads(seen, needed)] == [("plugin.dll", 126)]
    assert needed in seen.json["findings"][0]["message"]


def test_a_package_that_the_command_does_not_load_is_not_held_against_it(linux):
    env = pythons.venv(linux)
    fw.onnxruntime(env)
    seen = trace(linux, env.python, "-c", "pass")
    assert seen.json["verdict"] == "nothing-recognised"
    assert [consumer["verdict"] for consumer in seen.json["consumers"]] == ["incomplete"]


@pytest.mark.wording
def test_the_output_is_explained_where_no_load_failed(linux):
    said = linux.text("trace", "--", program(linux), "say=CUDA error: out of memory", "exit=1")
    assert said.status == 1 and "out-of-memory]" in said.out.partition("From the command's output")[2]
    assert not trace(linux, program(linux), "say=no such user", "exit=1", status=1).json["causes"]


def test_a_warning_is_explained_unless_the_command_fails_for_another_reason(linux):
    said = [program(linux), "say=WARNING: CUDA is not available", "say=KeyError: 'voice'"]
    assert trace(linux, *said).json["causes"]
    assert not trace(linux, *said, "exit=1", status=1).json["causes"]


def test_a_described_gpu_does_not_rule_out_a_missing_driver(linux):
    fw.pytorch(env := pythons.venv(linux))
    script = "import sys; sys.exit('Found no NVIDIA driver')"
    seen = trace(linux, env.python, "-c", script, flags=["--gpu", "sm_86", "--driver", "580.00"], status=1)
    assert {cause["code"]: cause["status"] for cause in seen.json["causes"]}["no-driver"] == "possible"


def test_doctor_points_to_trace_only_when_it_is_unsure(linux):
    env = pythons.venv(linux)

    def verdict_and_pointer(*flags):
        verdict = linux.run("doctor", env.folder, *flags, status=None).json["verdict"]
        return verdict, "cudnnctl trace -- " in linux.text("doctor", env.folder, *flags).out

    assert verdict_and_pointer() == ("nothing-recognised", True)
    fw.onnxruntime(env)
    assert verdict_and_pointer() == ("problems", False)
    linux.search_path.append(st.put(linux.root / "libraries", st.cudnn("linux") | st.cuda_libraries("linux", "12")))
    assert verdict_and_pointer() == ("incomplete", True)


def test_an_assumed_driver_is_not_held_against_the_real_run(linux):
    app = program(linux)
    st.put(app.parent, {"libbackend.so": st.binary("linux", "libbackend.so", ["libcuda.so.1"])})
    seen = trace(linux, app, "try=libbackend.so", flags=["--gpu", "sm_86", "--driver", "580.1"])
    assert seen.json["driver"]["assumed"] and seen.codes() == ["framework-fell-back"]


def test_libraries_that_are_deleted_at_the_end_are_still_judged(linux):
    app = program(linux)
    st.put(linux.root / "packed", {FRONT: st.cudnn("linux")[FRONT]})
    unpacks = f'cp -r packed gone; "{app}" need=$PWD/gone/{FRONT} call=cudnnGetVersion; s=$?; rm -r gone; exit $s'
    assert trace(linux, "sh", "-c", unpacks, status=1).codes("error") == ["incomplete-cudnn"]


def test_a_program_that_is_deleted_at_the_end_is_still_judged(linux):
    program(linux, linux.root / "packed")
    unpacks = f"cp -r packed gone; gone/app 'try=$ORIGIN/libprobe.so' need={FRONT}; s=$?; rm -r gone; exit $s"
    assert trace(linux, "sh", "-c", unpacks, status=1).codes("error") == ["cudnn-not-found"]


@pytest.mark.parametrize("damage", [None, 7, "", [], {}, "relative"], ids=repr)
def test_a_damaged_observation_crashes_nothing(linux, damage):
    app = program(linux)
    st.put(app.parent, {FRONT: st.cudnn("linux")[FRONT]})
    trace(linux, app, f"need={FRONT}", "call=cudnnGetVersion", flags=["-o", "run.json"], status=1)
    text = (linux.root / "run.json").read_text()

    keys = "format ending processes program folder calls kind subject caller result files name path importer"
    for key in keys.split():
        snapshot = json.loads(text)
        answers = snapshot["computer"]["answers"]
        answers["observation"] = json.loads(
            json.dumps(answers["observation"]),
            object_hook=lambda record, key=key: record | {key: damage} if key in record else record,
        )
        write(linux.root / "damaged.json", json.dumps(snapshot))
        assert linux.run("doctor", "--from", "damaged.json", status=None).status in (0, 1), key


def test_the_command_is_not_run_when_its_snapshot_cannot_be_kept(linux):
    write(linux.root / "thesis.txt", "mine")
    refused = trace(linux, program(linux), "touch=ran", flags=["-o", "thesis.txt"], status=1)
    assert refused.error["code"] == "needs-confirmation" and not (linux.root / "ran").exists()


def test_a_call_through_ctypes_is_not_put_down_to_libffi(windows):
    code = "import ctypes; ctypes.WinDLL('kernel32').LoadLibraryExW('cublas64_12.dll', None, 0); 1/0"
    seen = trace(windows, pythons.venv(windows).python, "-c", code, status=1)
    assert "ffi" in loads(seen, "cublas64_12.dll")[0]["asked_by"]
    assert [item["code"] for item in seen.json["findings"] if "ffi-" in item["message"]] == []
    assert seen.codes("error") == ["cuda-not-found"]


def test_a_last_failure_is_not_hidden_by_the_c_run_times_exit(windows):
    module = write(windows.root / "core.dll", st.binary("windows", "core.dll", ["absent.dll"]))
    steps = [f"try={windows.native(module)}", "try=api-ms-win-appmodel-runtime-l1-1-2"]
    assert trace(windows, program(windows), *steps, "exit=1", status=1).codes("error")
    assert not trace(windows, program(windows), *steps).codes("error")
