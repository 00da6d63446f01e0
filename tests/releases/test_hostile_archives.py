"""Whatever an archive holds, nothing is written outside the staging folder."""

import gzip
import io
import lzma
import random
import struct
import subprocess
import tarfile
import zipfile

import pytest
from support import archives
from support import standins as st
from support.archives import pack
from support.hosts import tree, write

SIZE_AT, PACKED_SIZE_AT, OFFSET_AT = 24, 20, 42


def with_field(content, name, offset, value):
    """Rewrites one number of an entry's record in the directory."""
    at = content.rindex(name.encode()) - 46 + offset
    return content[:at] + struct.pack("<I", value) + content[at + 4 :]


def stored_files(host):
    (folder,) = host.home.glob("store/*")
    return {name: state for name, state in tree(folder).items() if name != "manifest.json"}


def same_as_plain(host, files, path):
    host.run("install", pack(host.root / "plain", files, "folder"), "--yes", "--no-verify")
    expected = stored_files(host)
    host.run("undo", "--yes")
    before = tree(host.root)
    host.run("install", path, "--yes", "--no-verify")
    assert stored_files(host) == expected
    assert {name.split("/")[0] for name, state in tree(host.root).items() if before.get(name) != state} == {"home"}


@pytest.mark.parametrize("kind", ["zip", "tar.gz", "rar5"])
def test_device_names_streams_and_odd_names_are_passed_over(host, kind):
    names = ["CON", "bin/NUL.dll", "aux/cudnn.txt", "lib/COM1", "include/cudnn.h:hidden", "bin/cudnn64_9.dll::$DATA"]
    names += ["include/cudnn_a:b.h", "include/cudnn_a.h.", "include/cudnn_b.h ", "README", "readme", "\x1b[2J\n/x"]
    files = archives.without_links(st.release(host.system))
    same_as_plain(host, files, pack(host.root / "a.bin", files | dict.fromkeys(names, b"x"), kind))


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
def test_two_parts_whose_names_differ_only_in_case(host, kind):
    files = st.release(host.system) | {"INCLUDE/CUDNN.H": b"other"}
    host.refused("archive-unsafe", "install", pack(host.root / "a.bin", files, kind), "--yes")


@pytest.mark.parametrize("target", ["/etc", "../../outside", "C:\\Windows", "a/../../../b"])
def test_links_in_a_zip_that_lead_out(host, target):
    files = {"lib/door": target, "lib/door/cudnn.h": b"x"} | st.release(host.system)
    host.refused("archive-unsafe", "install", pack(host.root / "a.zip", files), "--yes")


def test_devices_and_pipes_in_a_tar_are_never_made(host):
    buffer = io.BytesIO(archives.tar_bytes(st.release(host.system), ""))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for name, kind in (("include/cudnn_a.h", tarfile.CHRTYPE), ("include/cudnn_b.h", tarfile.FIFOTYPE)):
            entry = tarfile.TarInfo(name)
            entry.type = kind
            archive.addfile(entry)
    same_as_plain(host, st.release(host.system), write(host.root / "a.tar", buffer.getvalue()))


@pytest.mark.parametrize(("offset", "value"), [(SIZE_AT, 10), (SIZE_AT, 10**6 + 1), (PACKED_SIZE_AT, 10), (16, 0)])
@pytest.mark.parametrize("name", ["include/cudnn_big.h", "ignored.bin"])
def test_false_sizes_and_checksums(host, name, offset, value):
    content = with_field(archives.zip_bytes(st.release(host.system) | {name: bytes(10**6)}), name, offset, value)
    host.refused("archive-corrupt", "install", write(host.root / "a.zip", content), "--yes")


def test_entries_that_overlap(host):
    content = archives.zip_bytes({"first": bytes(10**6), "second": bytes(10**6)} | st.release(host.system))
    host.refused("archive-unsafe", "install", write(host.root / "a.zip", with_field(content, "second", OFFSET_AT, 0)))


def test_limits_are_refused_before_anything_is_unpacked(host):
    names = [f"bomb{number}.bin" for number in range(9)]
    content = archives.zip_bytes(dict.fromkeys(names, b"x"))
    for name in names:
        content = with_field(content, name, SIZE_AT, 4 * 10**9)
    header = tarfile.TarInfo("cudnn.h")
    header.size = 33 * 10**9
    inputs = {
        "32.0 GB": content,
        "32.0 GB ": gzip.compress(header.tobuf(tarfile.GNU_FORMAT) + bytes(2048)),
        "4096 bytes": archives.zip_bytes({"x" * 5000: b""}),
        "2000 cuDNN": archives.zip_bytes({f"{number}/cudnn.h": b"" for number in range(2001)}),
    }
    if not host.windows:
        inputs["200000 entries"] = archives.zip_bytes({str(number): "" for number in range(200001)})
    for limit, content in inputs.items():
        error = host.refused("archive-too-large", "install", write(host.root / "a.bin", content), "--yes")
        assert limit.strip() in error["message"]


def test_an_archive_that_nests_without_end(host):
    content = archives.zip_bytes(st.release(host.system))
    for _ in range(8):
        content = archives.zip_bytes({"cudnn.zip": content})
    host.refused("no-cudnn-inside", "install", write(host.root / "a.zip", content), "--yes")


@pytest.fixture
def large(host):
    """Enough for every core to get some."""
    files, noise = archives.without_links(st.release(host.system)), random.Random(1)
    for name in [name for name in files if "cudnn_" in name and "9" in name and not name.endswith(".lib")][:3]:
        files[name] += b"".join(noise.randbytes(700) * 3 for _ in range(1500))
    return files


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads_gives_the_same_files(host, large, threads):
    host.set(CUDNNCTL_THREADS=threads)
    same_as_plain(host, large, pack(host.root / "a.zip", large))


@pytest.mark.parametrize("variety", ["zip64", "streamed", "stored", "lzma", "commented", "xz blocks", "gzip members"])
def test_each_way_of_packing_gives_the_same_files_and_its_hash(host, large, variety, monkeypatch):
    path = host.root / "a.bin"
    tar = archives.tar_bytes(large, "")
    if variety == "xz blocks":
        write(path, subprocess.run(["xz", "-0", "-T2", "--block-size=1M"], input=tar, capture_output=True).stdout)
        write(path, path.read_bytes() + lzma.compress(b""))
    elif variety == "gzip members":
        write(path, b"".join(gzip.compress(tar[at : at + 60000], 1) for at in range(0, len(tar), 60000)))
    elif variety == "streamed":
        folder = pack(host.root / "files", large, "folder")
        write(path, subprocess.run(["bsdtar", "-cf-", "--format=zip", "."], cwd=folder, capture_output=True).stdout)
    else:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1 if variety == "zip64" else zipfile.ZIP64_LIMIT)
        method = {"stored": zipfile.ZIP_STORED, "lzma": zipfile.ZIP_LZMA}.get(variety, zipfile.ZIP_DEFLATED)
        with zipfile.ZipFile(path, "w", method) as archive:
            archive.comment = b"c" * 65535 if variety == "commented" else b""
            for name, content in large.items():
                archive.writestr(name, content)
    same_as_plain(host, large, path)
    assert host.run("list").json["versions"][0]["sha256"] == tree(host.root)["a.bin"][0]


@pytest.mark.heavy
def test_a_library_of_more_than_four_gigabytes(host):
    files = archives.without_links(st.release(host.system))
    name = next(name for name in files if "precompiled" in name)
    with zipfile.ZipFile(host.root / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for other, content in files.items():
            with archive.open(other, "w", force_zip64=True) as entry:
                for piece in [content, *[bytes(2**26)] * 65 * (other == name)]:
                    entry.write(piece)
    host.run("install", host.root / "a.zip", "--yes", "--no-verify")
    assert max(path.stat().st_size for path in host.home.rglob("*precompiled*")) == len(files[name]) + 65 * 2**26


def test_a_stored_archive_is_not_unpacked_again(host):
    path = pack(host.root / "a.zip", st.release(host.system))
    host.run("install", path, "--yes")
    trace = host.root / "trace"
    host.set(FAULT_TRACE=trace)
    assert host.start(host.program_with_faults, "install", path, "--yes").status == 0
    assert "mkdir" in trace.read_text() and "write\t" not in trace.read_text()


def test_control_characters_in_any_users_text_never_reach_the_terminal(linux):
    odd = "a\x1b]0;title\x07\x9b2J\r\x08"
    folder = st.put(linux.root / odd, st.cudnn("linux") | {"app": st.binary("linux", "app", [], program=True)})
    raw = write(linux.root / "raw.log", b"/x\x9b2J\x1b[2J/libcudnn.so.9: cannot open shared object file")
    archive = pack(linux.root / f"{odd}.zip", st.release("linux", top=f"{odd}/"))
    commands = [["doctor", folder], ["inspect", archive], ["install", archive, "--for", folder, "--yes"], ["history"]]
    commands += [["list"], ["explain", raw], ["why", odd], ["doctor", "\udc9b2J"], [odd]]
    for words in commands:
        for style in ([], ["--json"]):
            done = subprocess.run(
                linux.command(linux.program, *words, *style), env=linux.variables(), capture_output=True
            )
            text = (done.stdout + done.stderr).decode()
            assert text and not {c for c in text if c < " " or "\x7f" <= c < "\xa0"} - {"\n"}, words
