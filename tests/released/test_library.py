"""Release 0.1.0's header and examples, unchanged, with today's library."""

import json
import re
import shutil
import subprocess

import pefile
import pytest
from released.states import CAPTURES
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.hosts import write
from support.places import BUILDS, ROOT

EXPORTS = json.loads((CAPTURES / "exports.json").read_text())


def released(name):
    return (CAPTURES / "library" / f"{name}.txt").read_text()


def compile_c(host, *words):
    compiler = "x86_64-w64-mingw32-gcc" if host.windows else "gcc"
    done = subprocess.run([compiler, "-std=c11", "-Werror", *words], cwd=host.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def library(host):
    """Under the name that a program built against the release asks the loader for."""
    name = "libcudnnctl.dll" if host.windows else "libcudnnctl.so.0"
    (host.root / "app").mkdir()
    return shutil.copy(BUILDS[host.system] / name, host.root / "app" / name)


def build(host, library, source):
    write(host.root / "include/cudnnctl.h", released("cudnnctl.h"))
    program = library.with_name("app.exe" if host.windows else "app")
    beside = [] if host.windows else ["-Wl,-rpath,$ORIGIN"]
    compile_c(host, "-Iinclude", write(host.root / "app.c", source), library, "-o", program, *beside)
    return program


def printed_codes(outcome):
    return re.findall(r"\[([a-z-]+)]$", outcome.out, re.MULTILINE)


def test_every_function_is_still_exported(host, library):
    if host.windows:
        exported = [symbol.name.decode() for symbol in pefile.PE(library).DIRECTORY_ENTRY_EXPORT.symbols]
    else:
        exported = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    assert set(EXPORTS) - set(exported) == set()


def test_todays_header_declares_the_same_types_and_values(linux):
    """C lets a declaration be repeated only with the same type."""
    header = re.sub(r"//.*", "", released("cudnnctl.h"))
    statuses = re.search(r"typedef enum {(.*?)} cudnnctl_status;", header, re.DOTALL)
    source = "#include <cudnnctl.h>\n"
    source += "".join(f"(void *){name},\n" for name in EXPORTS).join(["void *declared[] = {", "};\n"])
    source += "".join(
        f'_Static_assert({name} == {value}, "{name}");\n' for name, value in re.findall(r"(\w+) = (\d)", statuses[1])
    )
    source += header.replace(statuses[0], "").replace("CUDNNCTL_H", "RELEASED_H")
    compile_c(linux, "-fsyntax-only", f"-I{ROOT}/include", write(linux.root / "both.c", source))


def test_the_c_example(host, library):
    program = build(host, library, released("check_cudnn.c"))
    folder = st.put(host.root / "cudnn", st.cudnn(host.system) | st.cuda_libraries(host.system, "12"))
    host.search_path.append(folder)
    assert host.start(program).status == 0

    (folder / st.cudnn_name(host.system, 9, "ops")).unlink()
    outcome = host.start(program)
    assert (outcome.status, printed_codes(outcome)) == (1, ["incomplete-cudnn"])


def test_the_python_example(host, library):
    env = pythons.venv(host)
    fw.onnxruntime(env)
    words = [env.python, write(host.root / "check_cudnn.py", released("check_cudnn.py")), library]
    outcome = host.start(*words)
    assert outcome.status == 1 and "cudnn-not-found" in printed_codes(outcome), outcome

    st.put(env.site / "onnxruntime/capi", st.cudnn(host.system) | st.cuda_libraries(host.system, "12"))
    host.search_path.append(env.site / "onnxruntime/capi")
    assert host.start(*words).status == 0


def test_options_callbacks_and_values_keep_their_meaning(host, library):
    program = build(host, library, (CAPTURES.parent / "caller.c").read_text())
    files = st.put(host.root / "files", st.release(host.system, "7.6.5", "10.1"))
    outcome = host.start(program, files)
    assert outcome.status == 0, outcome.out
