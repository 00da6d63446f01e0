"""explain, on the public reports and on other messages of their kinds."""

import json
import os
import pty
import subprocess
import textwrap

import pytest
import translations
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.hosts import write
from support.places import SHARED
from support.scenarios import SCENARIOS

REPORTS = SHARED / "reports/reports.jsonl"
APPLICATIONS = SHARED / "reports/applications.jsonl"
WITH_TEXT = (
    [item for item in map(json.loads, REPORTS.read_text().splitlines()) if item["error"]] if REPORTS.exists() else []
)
MISSING_PART = "Could not locate cudnn_ops64_9.dll. Please make sure it is in your library path!"

MESSAGES = [
    ("Check failed: status == CUDNN_STATUS_SUCCESS (6 vs. 0)", "gpu-too-old-for-cudnn"),
    ("cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED", "compute-type-unsupported"),
    ("Failed to initialize NVML: Unknown Error", "broken-driver"),
    ("FileNotFoundError: Could not find: nvinfer.dll. Is it on your PATH?", "tensorrt-incomplete"),
    ("ImportError: libnvinfer.so.8: cannot open shared object file", "tensorrt-incomplete"),
    ("ImportError: DLL load failed: 找不到指定的模块。", "python-ignores-path"),
    (
        "ImportError: DLL load failed while importing cv2: The specified module could not be found.",
        "python-ignores-path",
    ),
    ("无法定位程序输入点 cudnnGetLibConfig 于动态链接库 cudnn_ops64_9.dll 上", "incomplete-cudnn"),
    ("无法定位程序输入点", "mixed-cudnn-sublibraries"),
    ("OSError: [WinError 193] %1 is not a valid Win32 application", "bad-library-file"),
    ("应用程序无法正常启动(0xc000007b)", "bad-library-file"),
    (">>> torch.cuda.is_available()\nFalse", "cpu-only-package"),
    (">>> print(torch.backends.cudnn.version())\nNone", "cpu-only-package"),
    ("print(tf.config.list_physical_devices('GPU'))\n[]", "tf-no-native-windows-gpu"),
    ("Unable to load DLL 'onnxruntime_providers_cuda.dll' (0x8007007E)", "cuda-version-mismatch"),
    ('[WinError 126] Не найден указанный модуль. Error loading "D:\\a\\torch\\lib\\fbgemm.dll"', "msvc-runtime"),
    ('[WinError 1114] 动态链接库(DLL)初始化例程失败。 Error loading "torch\\lib\\c10.dll"', "msvc-runtime"),
    ("OSError: [WinError 1455] 页面文件太小，无法完成操作。", "commit-limit"),
    ("Process finished with exit code -1073740791 (0xC0000409)", "zlibwapi-missing"),
    ("app.exe exited with code -1073741515", "cuda-not-found"),
    ("The application was unable to start correctly (0xc0000018).", "antivirus-interference"),
    (
        "[WinError 225] Operation did not complete successfully because the file contains a virus: cudnn64_9.dll",
        "antivirus-interference",
    ),
    ("failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error", "broken-driver"),
    ("RuntimeError: CUDA error: an illegal memory access was encountered", "program-error"),
    ("gzip: stdin: invalid compressed data--format violated", "damaged-download"),
    ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "gpu-out-of-memory"),
    ("CUDNN failure 4004: ; GPU=0", "gpu-out-of-memory"),
    ("cuDNN error: 2", "gpu-out-of-memory"),
    ("cudnn status 1002", "mixed-cudnn-sublibraries"),
    ("cudnnStatus_t = 6", "gpu-too-old-for-cudnn"),
    ("fatal error C1083: Cannot open include file: 'cudnn.h': No such file or directory", "build-cannot-find-cudnn"),
    (
        "main.obj : error LNK2019: unresolved external symbol cudnnCreate referenced in function main",
        "build-cannot-find-cudnn",
    ),
    ("/usr/bin/ld: cannot find -lcudnn: No such file or directory", "build-cannot-find-cudnn"),
    ("No rule to make target '/usr/local/cuda-10.2/lib64/libcudnn.so', needed by 'app'", "stale-cmake-cache"),
    ("error: 'CUDNN_CONVOLUTION_FWD_PREFER_FASTEST' was not declared in this scope", "source-too-old-for-cudnn"),
    (
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}",
        "pip-libs-not-on-loader-path",
    ),
    (
        "Could not load library libcudnn_ops_infer.so.8. Error: libcudnn_ops_infer.so.8: cannot open shared object",
        "cudnn-major-mismatch",
    ),
    ("RuntimeError: Library cublas64_12.dll is not found or cannot be loaded", "cuda-version-mismatch"),
    ("Could not locate zlibwapi.dll. Please make sure it is in your library path!", "zlibwapi-missing"),
    ("ImportError: libcudnn.so.9: file too short", "bad-library-file"),
    ("libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version libnvJitLink.so.12", "nvjitlink-shadowed"),
    (
        "(PreconditionNotMet) Cannot load cudnn shared library. Cannot invoke method cudnnGetVersion.",
        "unversioned-so-missing",
    ),
    ("Could not load symbol cublasGetSmCountTarget from cublas64_11.dll. Error code 127", "cudnn-built-for-other-cuda"),
    ("CUDA driver version is insufficient for CUDA runtime version", "driver-too-old"),
    ("AssertionError: Torch not compiled with CUDA enabled", "cpu-only-package"),
]
UNRELATED = [
    "ModuleNotFoundError: No module named 'requests'",
    "ImportError: DLL load failed while importing _ssl: The specified module could not be found.",
    "make: *** [all] Error 126\n/bin/sh: ./configure: Permission denied",
    "java.lang.OutOfMemoryError: out of memory",
    "error LNK2019: unresolved external symbol WinMain",
    "LINK : fatal error LNK1181: cannot open input file 'zlib.lib'",
    "Successfully opened dynamic library cudnn64_8.dll\nLoaded cuDNN version 8100\nEpoch 1/126",
    "torch.cuda.is_available() True\ncudnn status 0",
    "ValueError: shapes (3,4) and (5,6) not aligned",
    "今天天气很好",
]


def causes(host, *words):
    return [item["code"] for item in host.run("explain", *words, status=None).json["causes"]]


@pytest.mark.parametrize(("text", "code"), MESSAGES, ids=[code for _, code in MESSAGES])
def test_kinds_of_message(linux, text, code):
    assert causes(linux, "--log-only", write(linux.root / "log", text))[0] == code


@pytest.mark.parametrize("text", UNRELATED)
def test_unrelated_text_gets_no_cause(linux, text):
    assert causes(linux, text) == []


def test_the_reports_by_application_have_their_cause_among_three(linux):
    if not APPLICATIONS.exists():
        pytest.skip("needs ../shared")
    reports = [json.loads(line) for line in APPLICATIONS.read_text().splitlines()]
    found = {item["id"]: causes(linux, "--log-only", write(linux.root / "log", item["error"])) for item in reports}
    fair = {item["id"]: {item["cause_class"], *item["also_ok"]} for item in reports}
    assert [name for name in found if fair[name].isdisjoint(found[name])] == []
    # That one gets pip's folder, which its label also calls fair.
    assert [item["id"] for item in reports if item["cause_class"] not in found[item["id"]]] == ["s06"]


def test_every_report_has_its_cause_among_three(linux):
    if not WITH_TEXT:
        pytest.skip("needs ../shared")
    found = {item["id"]: causes(linux, "--log-only", write(linux.root / "log", item["error"])) for item in WITH_TEXT}
    assert [item["id"] for item in WITH_TEXT if item["cause_class"] not in found[item["id"]][:3]] == []


@pytest.mark.parametrize("report", [item for item in WITH_TEXT if item["id"] in SCENARIOS], ids=lambda item: item["id"])
def test_the_scenario_puts_its_cause_first(request, report):
    system, code, build = SCENARIOS[report["id"]]
    host = request.getfixturevalue("isolated" if system == "linux" else system)
    target = [word for path in [build(host, True)] if path for word in ("--for", path)]
    first = host.run("explain", write(host.root / "log", report["error"]), *target, status=1).json["causes"][0]
    assert (first["code"], first["status"]) == (code, "confirmed")


def test_every_code_is_described(linux):
    described = {row["code"] for row in translations.rows("causes.tsv")}
    rows = translations.rows("log_signatures.tsv")
    in_logs = {cause.lstrip("-=").partition(":")[0] for row in rows for cause in row["causes"].split()}
    found = {
        row["code"] or row["id"] for name in ("findings.tsv", "gpu_findings.tsv") for row in translations.rows(name)
    }
    assert described == in_logs | found
    for code in described:
        (cause,) = linux.run("explain", code).json["causes"]
        assert cause["code"] == code and cause["symptom"] and cause["message"] and cause["fix"]


def test_the_form_of_the_log_makes_no_difference(host):
    text = f"加载模型\n{MISSING_PART}\n"
    coloured = text.replace("cudnn_", "\x1b[1;31mcudnn_\x1b[0m")
    wrapped = "\r\n".join(textwrap.wrap(text, 23, drop_whitespace=False))
    forms = [text.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk")]
    forms += [coloured.encode(), wrapped.encode(), text.upper().encode(), b"junk\0\0\xff\n" + text.encode()]
    forms += [f"Ошибка {MISSING_PART}".encode("cp1251")]
    expected = causes(host, "--log-only", MISSING_PART)
    assert len(expected) == 3 and causes(host, "--log-only", *MISSING_PART.split()) == expected
    for form in forms:
        assert causes(host, "--log-only", write(host.root / "错误 log.txt", form)) == expected
    piped = subprocess.run(
        host.command(host.program, "explain", "-", "--log-only", "--json"),
        env=host.variables(),
        input=forms[1],
        capture_output=True,
    )
    assert [item["code"] for item in json.loads(piped.stdout)["causes"]] == expected


def test_a_message_that_starts_with_dashes_is_no_flag(linux):
    assert causes(linux, "-- Could NOT find CUDNN (missing: CUDNN_LIBRARY)")[0] == "build-cannot-find-cudnn"


def test_the_target_comes_from_the_log(host):
    env = pythons.venv(host)
    fw.ctranslate2(env)
    fw.pip_cuda(env)
    fw.pip_cudnn(env)
    line = f'  File "{host.native(env.site / "ctranslate2/__init__.py")}", line 1\n'
    for text in (line, line[:50] + "\n" + line[50:], line.replace("\\", "\\\\")):
        report = host.run("explain", write(host.root / "log", text + MISSING_PART), status=1).json
        assert host.same(report["target"]["path"], env.folder)
        assert (report["causes"][0]["code"], report["causes"][0]["status"]) == (
            "pip-libs-not-on-loader-path",
            "confirmed",
        )
    assert causes(host, line + "CUDA out of memory") == ["gpu-out-of-memory"]


def test_the_limit_and_other_bad_input(linux):
    log = write(linux.root / "big.log", b"cudnn error 9 cuda" * 5_800_000 + b"." * 900 + b"CUDA out of memory")
    assert causes(linux, "--log-only", log)[0] == "gpu-out-of-memory"
    os.truncate(log, 100 * 1024 * 1024 + 1)
    assert linux.run("explain", log, status=1).error["code"] == "log-too-large"
    log.unlink()
    linux.refused("not-found", "explain", "missing.log")
    linux.refused("empty-log", "explain")


def test_the_clipboard(host):
    if host.windows:
        setter = """#include <windows.h>
        int main(void) {
            HANDLE text = GlobalAlloc(GMEM_MOVEABLE | GMEM_ZEROINIT, 99);
            wcscpy(GlobalLock(text), L"CUDA out of memory");
            OpenClipboard(NULL);
            return !(EmptyClipboard() && SetClipboardData(CF_UNICODETEXT, text) && CloseClipboard());
        }"""
        assert host.start(write(host.root / "copy.exe", st.compiled("windows", setter))).status == 0
    else:
        host.refused("no-clipboard", "explain", "--clipboard")
        st.put(host.root / "bin", {"xclip": b"#!/bin/sh\necho CUDA out of memory\n"})
        host.env["PATH"] += f":{host.root}/bin"
    assert causes(host, "--clipboard", "--log-only") == ["gpu-out-of-memory"]


@pytest.mark.wording
def test_a_paste_at_the_prompt(linux):
    ours, theirs = pty.openpty()
    os.write(ours, b"Traceback\n\nCUDA out of memory\n\n\n")
    done = subprocess.run(
        linux.command(linux.program, "explain"),
        env=linux.variables(),
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        timeout=60,
    )
    assert b"[gpu-out-of-memory]" in done.stdout and b"Paste" in os.read(ours, 4096)


def test_a_toolkit_off_the_path_explains_nvcc_but_no_library(isolated):
    st.toolkit(isolated)
    missing = isolated.run("explain", "libcublasLt.so.11: cannot open shared object file").json
    assert "confirmed" not in [cause["status"] for cause in missing["causes"]] and "--for" in missing["notes"][0]
    first = isolated.run("explain", "bash: nvcc: command not found", status=1).json["causes"][0]
    assert (first["code"], first["status"]) == ("toolkit-not-on-path", "confirmed")


def test_pytorchs_owner_is_told_that_nvcc_is_not_needed(host):
    fw.pytorch(env := pythons.venv(host))
    assert "no CUDA toolkit" in host.run("explain", "nvcc: command not found", "--for", env.folder).json["notes"][0]


@pytest.mark.parametrize(
    ("table", "column"), [("findings.tsv", "fix"), ("gpu_findings.tsv", "fix"), ("advice.tsv", "text")]
)
def test_fix_is_advised_for_just_what_it_repairs(table, column):
    for row in translations.rows(table):
        assert row["repair"] in ("", "target", "stored-path", "advised", "packages"), row["id"]
        assert (row["repair"] in ("target", "packages")) == ("{fix}" in row[column]), row["id"]


def statuses(host, *words):
    return {cause["code"]: cause["status"] for cause in host.run("explain", *words, status=None).json["causes"]}


@pytest.mark.wording
def test_a_cause_that_was_ruled_out_does_not_read_like_a_diagnosis(isolated):
    fw.pytorch(env := pythons.venv(isolated))
    words = ["Torch not compiled with CUDA enabled", "--for", env.folder]
    assert statuses(isolated, *words)["cpu-only-package"] == "not-seen"
    shown = isolated.text("explain", *words).out
    assert "not found here: cpu-only-package" in shown and "cudnnctl trace" in shown
    assert "CPU-only build of the framework is installed" not in shown and "the GPU build" not in shown


@pytest.mark.wording
def test_with_all_causes_ruled_out_the_cause_is_not_known(isolated):
    fw.pytorch(env := pythons.venv(isolated))
    shown = isolated.text("explain", "undefined symbol: __nvJitLinkAddData_12_1", "--for", env.folder).out
    assert "The cause is not known" in shown and "fix:" not in shown


def test_nothing_is_ruled_out_in_a_target_with_nothing_recognised(isolated):
    env = pythons.venv(isolated)
    assert set(statuses(isolated, "Torch not compiled with CUDA enabled", "--for", env.folder).values()) == {"possible"}


@pytest.mark.wording
def test_nothing_is_ruled_out_for_a_library_that_nothing_examined_asks_for(isolated):
    fw.pytorch(env := pythons.venv(isolated))
    known = ["libcudnn.so.9: cannot open shared object file", "--for", env.folder]
    assert set(statuses(isolated, *known).values()) == {"not-seen"}

    unknown = ["OSError: /opt/x/libcufft.so.10: cannot open shared object file.", "--for", env.folder]
    assert set(statuses(isolated, *unknown).values()) == {"possible"}
    assert "nothing that was examined here asks for libcufft.so.10," in isolated.text("explain", *unknown).out


def test_no_cause_in_the_gpu_is_ruled_out_without_a_gpu(isolated):
    fw.pytorch(env := pythons.venv(isolated))
    found = statuses(isolated, "no kernel image is available", "--for", env.folder)
    assert found["gpu-too-new-for-build"] == found["gpu-too-old-for-build"] == "possible"


def test_what_the_message_points_to_comes_before_another_packages_error(isolated):
    fw.ctranslate2(env := pythons.venv(isolated))
    fw.onnxruntime(env, cuda=None)
    found = statuses(isolated, "['CPUExecutionProvider']", "--for", env.folder)
    assert list(found.items())[0] == ("cpu-only-package", "confirmed") and len(found) > 1


def test_another_librarys_fault_is_not_confirmed_for_a_log_from_unseen_code(isolated):
    fw.onnxruntime(env := pythons.venv(isolated))
    found = statuses(isolated, "libcudnn.so.8: cannot open shared object file", "--for", env.folder)
    assert set(found.values()) == {"possible"}


def test_what_the_message_says_outright_comes_before_a_fault_in_the_files(isolated):
    fw.onnxruntime(env := pythons.venv(isolated))
    words = ["libcublasLt.so.12: cannot open shared object file\nOOM by allocator cpu", "--for", env.folder]
    assert list(statuses(isolated, *words).values())[:2] == ["possible", "confirmed"]
    assert "[host-out-of-memory]" in isolated.text("explain", *words).out


def test_a_folder_that_a_script_names_is_not_ruled_out(isolated):
    fw.pytorch(env := pythons.venv(isolated))
    found = statuses(isolated, "[WinError 3] Path not found: '/CUDA/v12.1/bin'", "--for", env.folder)
    assert found["cuda-path-dead"] == "possible"


def test_a_log_from_another_system_is_not_held_against_this_computer(isolated):
    fw.ctranslate2(env := pythons.venv(isolated))
    isolated.set(VIRTUAL_ENV=str(env.folder))
    assert "confirmed" in statuses(isolated, "libcudnn_ops.so.9: cannot open shared object file").values()
    report = isolated.run("explain", MISSING_PART).json
    assert (report["system"], report["target"], len(report["notes"])) == ("windows", None, 1)
    assert {cause["status"] for cause in report["causes"]} == {"possible"}
