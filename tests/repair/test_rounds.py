"""trace --fix: repairs from what was seen, round after round, as one change."""

import os
import shutil

import pytest
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.hosts import tree, write
from support.terminals import agree
from support.tracing import program, trace

FIX = ["--fix", "--yes", "--accept-license"]


@pytest.fixture
def served(host, mirror):
    mirror.cudnn(host.system, "9.5.0")
    mirror.serve(host).cuda(host.system)
    mirror.cudnn_wheel(host.system)
    mirror.cuda_wheels(host.system)


def needs(host):
    """No file names these, so each shows only once the one before it loads."""
    return [st.cuda_names(host.system, "12")["cudart"], st.cudnn_name(host.system, 9)]


def command(host, app):
    return [app, *(f"need={name}" for name in needs(host)), "call=cudnnOpsVersionCheck", "call=cudnnGetVersion"]


def test_each_round_gets_further_and_one_undo_takes_all_back(host, served):
    app = program(host)
    write(app.parent / st.cudnn_name(host.system, 9, "adv"), "the user's own")
    before = tree(app.parent)

    fixed = trace(host, *command(host, app), flags=FIX)
    assert (fixed.json["runs"], fixed.json["outcome"], fixed.json["observed"]["exit"]) == (3, "succeeded", 0)
    assert host.start(*command(host, app)).out.split() == ["0", "90500"]
    assert [change["id"] for change in host.run("history").json["changes"]] == [fixed.json["change"]]

    again = trace(host, *command(host, app), flags=FIX)
    assert (again.json["runs"], again.json["outcome"], again.json["changed"]) == (1, "not-needed", False)

    host.run("undo", "--yes")
    assert tree(app.parent) == before and not host.run("list").json["versions"]


def test_a_toolkit_that_is_too_new_for_that_cudnn_does_not_choose_its_cuda(linux, mirror):
    mirror.serve(linux).cudnn_wheel("linux", "8.9.7")
    mirror.cuda_wheels("linux")
    st.toolkit(linux, "13.0")
    fixed = trace(linux, program(linux), "need=libcudnn.so.8", flags=[*FIX, "--source", "pypi"])
    assert fixed.json["outcome"] == "succeeded"


@pytest.mark.wording
def test_a_command_that_fails_only_after_the_repair_is_told_of_undo(linux, mirror):
    mirror.serve(linux).cuda("linux")
    mirror.cuda_wheels("linux")
    script = "import ctypes\ntry: ctypes.CDLL('libcudart.so.12')\nexcept OSError: pass\nelse: raise SystemExit(3)"
    fixed = trace(linux, pythons.venv(linux).python, "-c", script, flags=FIX, status=1)
    assert any("succeeded before the repair" in note for note in fixed.json["notes"])


def test_each_run_reads_a_file_from_where_the_first_did(host, served):
    with write(host.root / "in.txt", "read already\nfirst\nsecond\n").open("rb", buffering=0) as file:
        file.readline()
        fixed = trace(host, program(host), "echo", f"need={needs(host)[0]}", flags=FIX, stdin=file)
    assert [line for line in fixed.err.splitlines() if line.startswith("read ")] == ["read first"] * 2


def test_a_command_that_reads_a_pipe_is_repaired_and_not_run_again(host, served):
    words = [program(host), "echo", f"need={needs(host)[0]}"]
    fixed = trace(host, *words, flags=FIX, stdin=b"first\n", status=1).json
    assert (fixed["runs"], fixed["outcome"], fixed["changed"]) == (1, "not-run", True)
    assert any("pipe" in note for note in fixed["notes"])
    assert trace(host, *words, flags=FIX, stdin=b"first\n").json["outcome"] == "not-needed"


def test_a_shared_run_time_keeps_its_folder_as_it_is(host, served):
    made = program(host, host.root / "jdk/bin")
    java = made.rename(made.with_stem("java"))
    jar = write(host.root / "我的 app/app.jar")
    words = [*command(host, java), jar]
    before = tree(host.root / "jdk"), tree(jar.parent)

    fixed = trace(host, *words, flags=FIX).json
    assert fixed["outcome"] == "succeeded" and host.same(fixed["search_folder"], jar.parent)
    assert tree(host.root / "jdk") == before[0]
    assert any(("PATH" in note and host.native(jar.parent) in note) for note in fixed["notes"])
    host.search_path.append(jar.parent)
    assert host.start(*words).out.split()[:2] == ["0", "90500"]
    host.run("undo", "--yes")
    assert tree(jar.parent) == before[1]


@pytest.mark.parametrize("host", ["linux"], indirect=True)
class TestOnOneSystem:
    def test_a_pipe_that_ended_empty_does_not_stop_the_rounds(self, host, served):
        source, sink = os.pipe()
        os.close(sink)
        with open(source, "rb") as pipe:
            assert trace(host, *command(host, program(host)), flags=FIX, stdin=pipe).json["runs"] == 3

    @pytest.mark.parametrize("source, runs", [("in.txt", 2), ("<(cat in.txt)", 1)])
    def test_input_on_another_descriptor(self, host, served, source, runs):
        write(host.root / "in.txt", "precious")
        script = ["sh", "-c", f'cat <&3 >out.txt; "$0" need={needs(host)[0]}', program(host)]
        line = f'"$@" </dev/null 3< {source}'
        fixed = host.start("bash", "-c", line, "bash", host.program, "trace", "--json", *FIX, "--", *script)
        assert (fixed.json["runs"], (host.root / "out.txt").read_text()) == (runs, "precious")

    @pytest.mark.parametrize("loads", [True, False])
    def test_a_cudnn_that_the_command_does_not_load_has_no_say(self, host, served, loads):
        env = pythons.venv(host)
        other = st.cudnn("linux", "9.19.0", "13", first_part_needs=() if loads else ["libabsent.so.1"])
        host.search_path = [st.put(host.root / "cuda 13", other | st.cuda_libraries("linux", "13.0"))]
        code = "import ctypes; ctypes.CDLL('libcudart.so.12')"
        assert trace(host, env.python, "-c", code, flags=FIX).json["outcome"] == "succeeded"
        assert "cudnn-built-for-other-cuda" not in host.run("doctor", env.python, status=None).codes("error")

    def test_a_repair_that_was_taken_back_is_not_advised_again(self, host, mirror):
        mirror.cudnn_wheel("linux", first_part_needs=["libabsent.so.1"])
        mirror.serve(host).cuda_wheels("linux")
        code = "import ctypes; ctypes.CDLL('libcudnn.so.9')"
        failed = trace(host, pythons.venv(host).python, "-c", code, flags=FIX, status=1)
        assert (failed.error["code"], failed.json["outcome"]) == ("rolled-back", "no-repair")
        assert failed.codes("error") and failed.json["causes"] and "trace --fix" not in failed.out

    @pytest.mark.parametrize("linked", [True, False])
    def test_a_program_that_looks_in_no_folder_of_its_own(self, host, served, linked):
        cudart = needs(host)[0]
        options = ["-Wl,--no-as-needed", cudart] if linked else []
        source = (st.SOURCES / "loading.c").read_text()
        content = st.compiled("linux", source, *options, inputs={cudart: st.binary("linux", cudart)})
        app = st.put(host.root / "应用 a", {"app": content}) / "app"
        host.search_path = [st.put(host.root / "own", {"libown.so": st.binary("linux", "libown.so")})]
        words = [*command(host, app), "need=libown.so"]

        planned = trace(host, *words, flags=[*FIX, "--dry-run"], status=1).json
        assert str(app.parent) in planned["repairs"][-1] and "LD_LIBRARY_PATH" in planned["repairs"][-1]

        fixed = trace(host, *words, flags=FIX).json
        assert (fixed["runs"], fixed["outcome"], fixed["search_folder"]) == (3, "succeeded", str(app.parent))
        [note] = [note for note in fixed["notes"] if "LD_LIBRARY_PATH" in note]
        assert host.start("sh", "-c", note[note.index("LD_LIBRARY_PATH") :]).out.split() == ["0", "90500"]
        assert host.start(*words).status != 0

    def test_real_java(self, host, served):
        if not shutil.which("java", path=host.env["PATH"]):
            pytest.skip("java is not installed")
        source = "class Main { public static void main(String[] words) { System.load(words[0]); } }"
        main = write(host.root / "app/Main.java", source)
        bridge = st.put(host.root / "temp", {"libjni.so": st.binary("linux", "libjni.so", needs(host))}) / "libjni.so"

        fixed = trace(host, "java", main, bridge, flags=FIX).json
        assert (fixed["outcome"], fixed["search_folder"]) == ("succeeded", str(main.parent))
        [note] = [note for note in fixed["notes"] if "LD_LIBRARY_PATH" in note]
        assert host.start("sh", "-c", note[note.index("LD_LIBRARY_PATH") :]).status == 0

    def test_an_application_without_a_folder_of_its_own_is_not_repaired_in_its_run_time(self, host, served):
        made = program(host, host.root / "jdk/bin")
        words = [*command(host, made.rename(made.with_stem("java"))), write(host.root / "Downloads/app.jar")]
        left = trace(host, *words, flags=FIX, status=1).json
        assert not left["changed"] and "folder of its own" in left["findings"][0]["fix"]

    def test_a_full_path_that_python_code_opens_in_vain(self, host, served):
        env = pythons.venv(host)
        before = tree(env.folder)
        code = f"import ctypes; ctypes.CDLL('/nowhere/cuda/lib64/{needs(host)[0]}')"
        assert trace(host, env.python, "-c", code, flags=FIX).json["outcome"] == "succeeded"
        assert env.run(code, "-B").status == 0 and env.run(code.replace("nowhere", "elsewhere"), "-B").status
        host.run("unuse", "--for", env.folder, "--yes")
        assert tree(env.folder) == before

    def test_a_python_script_with_computed_names(self, host, served):
        env = pythons.venv(host)
        before = tree(env.folder)
        code = f"import ctypes\nfor name in {needs(host)}: front = ctypes.CDLL(name)\nprint(front.cudnnGetVersion())"
        assert trace(host, env.python, "-c", code, flags=FIX).json["runs"] == 3
        assert env.says(code) == "90500"

        host.run("undo", "--yes")
        assert tree(env.folder) == before

    def test_a_broken_package_that_the_command_does_not_use_is_left_alone(self, host, served):
        env = pythons.venv(host)
        fw.onnxruntime(env)
        code = "import ctypes; ctypes.CDLL('libcublas.so.12')"
        fixed = trace(host, env.python, "-c", code, flags=FIX).json
        assert fixed["outcome"] == "succeeded" and not any("cudnn" in item["name"] for item in fixed["downloads"])

    def test_a_warning_that_advises_it_is_repaired_too(self, host, served):
        app = program(host)
        front = needs(host)[1]
        st.put(app.parent, {front: st.cudnn("linux")[front]})
        assert "trace --fix" in trace(host, app, f"need={front}").json["findings"][0]["fix"]
        assert trace(host, app, f"need={front}", flags=FIX).json["outcome"] == "succeeded"
        assert host.start(app, f"need={front}", "call=cudnnGetVersion").out == "90500\n"

    def test_nothing_changes_without_consent_or_in_a_dry_run(self, host, served):
        app = program(host)
        before = tree(app.parent)
        unasked = trace(host, *command(host, app), flags=["--fix"], status=1)
        assert unasked.error["code"] == "needs-confirmation" and unasked.codes("error")

        planned = trace(host, *command(host, app), flags=["--fix", "--dry-run"], status=1).json
        assert planned["repairs"] and (planned["runs"], planned["changed"]) == (1, False)
        assert str(app.parent) in planned["repairs"][-1] and "LD_LIBRARY_PATH" not in planned["repairs"][-1]
        assert tree(app.parent) == before
        assert trace(host, app, flags=["--dry-run"], status=2).error["code"] == "usage"

    @pytest.mark.wording
    def test_it_asks_before_each_repair_and_each_run(self, host, served):
        flags = ["--fix", "--accept-license", "--source", "pypi"]
        status, screen = agree(host, "trace", *flags, "--", *command(host, program(host)))
        assert (status, screen.count("Go ahead?"), screen.count("Run the command again?")) == (0, 2, 2), screen

    def test_it_stops_when_a_repair_makes_no_difference(self, host, served):
        env = pythons.venv(host)
        # Without its site module, Python never runs the hook that the repair installs.
        code = f"import ctypes; ctypes.CDLL({needs(host)[0]!r})"
        stuck = trace(host, env.python, "-S", "-c", code, flags=FIX, status=1).json
        assert (stuck["runs"], stuck["changed"]) == (2, True) and stuck["outcome"] in ("no-further", "no-repair")

    def test_a_failure_that_no_load_explains_is_left_alone(self, host, served):
        failed = trace(host, program(host), "exit=1", flags=FIX, status=1).json
        assert (failed["runs"], failed["outcome"], failed["changed"]) == (1, "no-repair", False)
