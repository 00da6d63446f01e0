"""Build settings, and verify --link."""

from urllib.parse import unquote
from xml.etree import ElementTree

from support import builds
from support import standins as st
from support.hosts import write
from support.stores import store

DECLARATION = '#include <stddef.h>\n#include "cudnn_version.h"\nsize_t cudnnGetVersion(void);\n'


def toolkit_with_cudnn(host, root=None):
    root = st.toolkit(host, "12.4", root)[0]
    st.put(root, st.release("linux", folders=("lib64/", "include/", "")))
    write(root / "include/cudnn.h", DECLARATION)
    return root


def test_cmake_and_pkg_config_projects_build_from_an_awkward_folder(linux):
    root = toolkit_with_cudnn(linux, linux.root / "用户 my & cuda")
    assert builds.with_cmake(linux, "--toolkit", root) == builds.with_pkg_config(linux, "--toolkit", root) == 90500


def test_the_property_sheet_has_the_installers_folders_and_onnxruntimes(windows):
    root = windows.drive / "Program Files/NVIDIA/CUDNN/v9.2"
    st.put(root, st.release("windows", "9.2.0", folders=("bin/12.5/", "include/12.5/", "lib/12.5/x64/")))
    toolkit = st.toolkit(windows, "12.4")
    runtime = write(windows.root / "用户 & $(ort) 100%/include/onnxruntime_c_api.h").parents[1]
    sheet = ElementTree.fromstring(windows.text("flags", "--msbuild", "--onnxruntime", runtime).out.encode())

    def folders(tag):
        return [unquote(piece) for piece in sheet.find(f".//{{*}}{tag}").text.removeprefix("PATH=").split(";")[:-1]]

    def native(*paths):
        return [windows.native(path) for path in paths]

    assert folders("AdditionalIncludeDirectories") == native(
        root / "include/12.5", toolkit[0] / "include", runtime / "include"
    )
    assert folders("AdditionalLibraryDirectories") == native(root / "lib/12.5/x64", runtime / "lib")
    assert folders("LocalDebuggerEnvironment") == native(root / "bin/12.5", toolkit[1], runtime / "lib")
    assert folders("AdditionalDependencies") == [
        "cudnn.lib",
        "onnxruntime.lib",
    ] and "$(ort)" not in ElementTree.tostring(sheet, "unicode")


def test_what_cannot_be_built_against_is_refused(host):
    host.refused("usage", "flags")
    host.refused("build-cannot-find-cudnn", "flags", "--cmake")
    store(host, "9.5.0")
    host.refused("not-found", "flags", "--cmake", "--onnxruntime", host.root)
    assert "--dev" in host.text("flags", "--cmake", "--with", "9.5").err


def link_layer(host, status, *words):
    layer = host.run("verify", *words, "--up-to", "files", "--link", status=status).json["layers"][-1]
    assert layer["name"] == "link"
    return layer["status"], layer["message"]


def test_link_passes_and_fails_for_the_right_reasons(linux):
    root = toolkit_with_cudnn(linux)
    assert link_layer(linux, 0, "--toolkit", root)[0] == "passed"
    write(root / "include/cudnn.h", DECLARATION + "#undef CUDNN_MINOR\n#define CUDNN_MINOR 1\n")
    assert link_layer(linux, 1, "--toolkit", root) == (
        "failed",
        "cc builds a program that runs; the headers are 9.1.0 and the library is 9.5.0",
    )
    write(root / "include/cudnn.h", "#include <cuda_runtime_api_missing.h>\n")
    assert "cuda_runtime_api_missing.h" in link_layer(linux, 1, "--toolkit", root)[1]


def test_link_is_skipped_without_a_compiler(windows):
    store(windows, "9.5.0")
    assert link_layer(windows, 3, "--with", "9.5")[0] == "skipped"
