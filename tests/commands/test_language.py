"""Simplified Chinese: the same codes, keys, paths and commands, with other sentences."""

import re

import phrases
import pytest
from support import frameworks as fw
from support import pythons
from support import standins as st
from support.archives import pack
from support.places import ROOT
from support.terminals import converse

CONVERSION = re.compile(r"%(?:(\d)\$)?([-0-9.*lz]*[a-zA-Z%])")


def is_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]", text))


def test_the_table_has_every_sentence():
    assert phrases.TABLE.read_text() == phrases.table(), "run scripts/phrases.py"
    assert [english for english, chinese in phrases.chinese().items() if not chinese] == []


def test_each_translation_keeps_its_values_and_commands():
    printed_directly = {
        phrases.escaped(text) for path in ROOT.glob("cli/*.c") for text in phrases.literals(path.read_text())
    }
    for english, chinese in phrases.chinese().items():
        if chinese == "=":
            continue
        wanted, given = CONVERSION.findall(english), CONVERSION.findall(chinese)
        in_order = given if english in printed_directly else sorted(given, key=lambda found: found[0])
        assert [kind for _, kind in in_order] == [kind for _, kind in wanted], english
        assert english not in printed_directly or not any(place for place, _ in given), english
        for pattern in (r"\{.*?\}", r"(?<![\w-])--[a-z][a-z-]+", r"`.*?`", r"https://[\w./-]+\w", r"CUDNNCTL_[A-Z_]+"):
            assert set(re.findall(pattern, english)) == set(re.findall(pattern, chinese, re.ASCII)), english


def test_findings_differ_only_in_their_sentences(host):
    env = pythons.venv(host, host.root / "folder/toolkit at 100%s {fix}/.venv")
    fw.onnxruntime(env)
    english, chinese = (host.run("doctor", env.folder, "--lang", lang, status=1).json for lang in ("en", "zh"))
    assert english["libraries"] == chinese["libraries"] and len(chinese["findings"]) > 1
    for ours, theirs in zip(english["findings"], chinese["findings"], strict=True):
        assert ours | {"message": 0, "fix": 0} == theirs | {"message": 0, "fix": 0}
        assert is_chinese(theirs["message"]) and not re.search(r"\b(needs|and|more|not)\b", theirs["message"])
    assert (
        english["findings"][0]["fix"] == chinese["findings"][0]["fix"]
        and "100%s {fix}" in chinese["findings"][0]["fix"]
    )
    assert "修复：cudnnctl fix" in host.text("doctor", env.folder, "--lang", "zh").out


@pytest.mark.parametrize(
    ("variables", "chinese"),
    [
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANGUAGE": "zh_CN:en"}, True),
        ({"CUDNNCTL_LANG": "zh"}, True),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, False),
        ({"LANG": "zh_CN.UTF-8", "CUDNNCTL_LANG": "en"}, False),
        ({"LANG": "zh_TW.UTF-8"}, False),
        ({"LANG": "zh_CN.GBK"}, False),
    ],
)
def test_the_systems_language(linux, variables, chinese):
    linux.set(**variables)
    assert is_chinese(linux.run("undo", status=1).error["hint"]) == chinese
    assert not is_chinese(linux.run("undo", "--lang", "en", status=1).error["hint"])


def test_errors_help_and_codes(host):
    assert is_chinese(host.refused("usage", "instal", "--lang=zh-CN")["message"])
    assert is_chinese(host.text("fix", "--help", "--lang", "zh").out)
    assert all(map(is_chinese, list(host.run("explain", "no-driver", "--lang", "zh").json["causes"][0].values())[2:]))
    assert "无法打开" in host.refused("not-found", "install", "nothing.zip", "--lang", "zh")["message"]
    host.refused("usage", "list", "--lang", "fr")


def test_prompts_and_history(linux):
    linux.set(LANG="zh_CN.UTF-8")
    status, screen = converse(linux, "是\n", "install", pack(linux.root / "a.zip", st.release("linux")))
    assert status == 0 and "要安装吗？" in screen and "哈希未知" in screen
    assert "要撤销第 1 次更改（存入了 cuDNN 9.5.0" in converse(linux, "n\n", "undo")[1]
    assert linux.run("history", "--lang", "en").json["changes"][0]["summary"] == "stored cuDNN 9.5.0 for CUDA 12"


def test_a_windows_console_takes_a_chinese_yes(windows):
    archive = pack(windows.root / "a.zip", st.release("windows"))
    assert converse(windows, "是\r", "install", archive, "--lang", "zh")[0] == 0
