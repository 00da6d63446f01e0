"""Whatever is wrong with a file, the answer is a report or a refusal, never a crash."""

import json
import random

import pytest
from support import frameworks as fw
from support import pe_writer, pythons
from support import standins as st
from support.hosts import write


def mutated(rng, content, span):
    content = bytearray(content)
    for _ in range(rng.randint(1, 12)):
        at = rng.randrange(min(span, len(content)) - 4)
        content[at : at + 4] = rng.choice(
            [b"\xff" * 4, bytes(4), b"\xff\xff\xff\x7f", rng.randbytes(4), rng.randbytes(1) + bytes(3)]
        )
    return bytes(content)


@pytest.mark.parametrize("kind", ["elf", "pe"])
def test_mutated_libraries(linux, kind):
    system = "linux" if kind == "elf" else "windows"
    name = st.cudnn_name(system, 9, "ops")
    folder = st.put(linux.root / "app", st.cudnn(system))
    app = (
        st.program(linux, folder, ["libcudnn.so.9"], runpath="$ORIGIN")
        if kind == "elf"
        else write(folder / "app.exe", pe_writer.pe_file("app.exe", {name: ["x"], "cudnn64_9.dll": ["y"]}))
    )
    rich = pe_writer.pe_file(
        name, {"cudnn_graph64_9.dll": ["a"]}, {"x": "cudnn_adv64_9.x"}, {"cublas64_12.dll": ["b"]}, version="9.5.0.50"
    )
    original = (folder / name).read_bytes() if kind == "elf" else rich
    rng = random.Random(kind)
    for _ in range(150):
        write(folder / name, mutated(rng, original, rng.choice([700, 2500, 20000])))
        assert linux.run("doctor", app, status=None).status in (0, 1)


def test_mutated_snapshots(linux):
    env = pythons.venv(linux)
    fw.pytorch(env)
    fw.onnxruntime(env)
    linux.search_path.append(st.put(st.toolkit(linux)[1], st.cudnn("linux")))
    linux.run("snapshot", env.folder, "-o", "s.json")
    text = (linux.root / "s.json").read_text()
    rng = random.Random(0)
    for _ in range(150):
        snapshot = json.loads(text)
        for answers in snapshot["computer"]["answers"].values():
            for key in rng.sample(sorted(answers), rng.choice([0, 1, len(answers) // 5])):
                answers[key] = rng.choice([None, 7, "", "folder", [], [""], ["x"], {}, {"state": "whole"}])
        assert linux.run(
            "doctor", "--from", write(linux.root / "m.json", json.dumps(snapshot)), status=None
        ).status in (0, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_text_files_however_they_were_saved(host, encoding):
    def save(path, text):
        write(path, f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))

    base = host.root / "解释器"
    save(host.root / "env/pyvenv.cfg", f"Home={host.native(base)}\nuv = 0.5.1\nVERSION_INFO = 3.12.4")
    save(host.root / "cuda/version.txt", "cuda version 10.1.243")
    host.set(CUDA_PATH=host.root / "cuda")
    report = host.run("doctor", host.root / "env").json
    assert (report["target"]["label"], report["toolkits"][0]["version"]) == ("Python 3.12.4 uv", "10.1.243")
