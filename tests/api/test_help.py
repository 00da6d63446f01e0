"""Help, suggestions, completions in real shells, the man page, and a start from Explorer."""

import os
import pty
import subprocess

import pytest
from support import downloads
from support import standins as st
from support.archives import pack
from support.hosts import write
from support.terminals import converse


def commands_of(host):
    return [line.split()[0] for line in host.text("--help").out.splitlines() if line.startswith("  ")]


def test_help_lists_every_command_with_its_flags(host):
    assert {"doctor", "inspect", "install", "undo", "verify"} <= set(commands_of(host))
    for name in commands_of(host):
        assert "--json" in host.text(name, "--help").out


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("instal", "cudnnctl install?"),
        ("docotr", "cudnnctl doctor?"),
        ("Verify", "cudnnctl verify?"),
        ("uninstall", "cudnnctl remove?"),
        ("rollback", "cudnnctl undo?"),
        ("snap", "cudnnctl snapshot?"),
        ("fix --dryrun", "--dry-run?"),
        ("install 9 --accept-licence", "--accept-license?"),
        ("list -json", "--json?"),
        ("doctor --fix", "cudnnctl fix?"),
        ("install cudnn", "cudnnctl install cuda@12"),
        ("install cuda 12.4", "cudnnctl install cuda@12.4"),
        ("match tensorflow==2.3", "--framework tensorflow==2.3"),
        ("frobnicate", "see: cudnnctl --help"),
        ("list --moon", "see: cudnnctl list --help"),
        ("a.zip", 'cudnnctl install "a.zip"?'),
        ("temp", 'cudnnctl doctor "temp"?'),
        ("completions tcsh", "see: cudnnctl completions --help"),
    ],
)
def test_a_slip_gets_a_suggestion(linux, typed, meant):
    write(linux.root / "a.zip")
    assert linux.refused("usage", *typed.split())["hint"].endswith(meant)


def in_bash(script, line):
    setup = f'. "$0"; COMP_WORDS=({line}""); COMP_CWORD={line.count(" ")}; _cudnnctl; echo "${{COMPREPLY[@]}}"'
    return subprocess.run(["bash", "-c", setup, script], capture_output=True, text=True).stdout.split()


def in_fish(script, line):
    words = ["fish", "-Nc", "source $argv[1]; complete -C $argv[2]", script, line]
    return [
        row.split("\t")[0]
        for row in subprocess.run(
            words, capture_output=True, text=True, cwd=script.parent, env={"HOME": script.parent, "PATH": "/usr/bin"}
        ).stdout.splitlines()
    ]


def in_powershell(script, line):
    pwsh = next(downloads.conda("powershell", "powershell").glob("bin/pwsh"))
    code = f". {script}; (TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText"
    variables = {
        "HOME": script.parent,
        "PATH": "/usr/bin",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "DOTNET_ROOT": pwsh.parents[1] / "lib/dotnet",
    }
    return subprocess.run(
        [pwsh, "-NoProfile", "-c", code], capture_output=True, text=True, env=variables
    ).stdout.split()


def in_zsh(script, line):
    """Types the line, a tab, and Enter, for a cudnnctl that prints its last word."""
    ours, theirs = pty.openpty()
    setup = f"autoload -U compinit; compinit -Du; . {script}; cudnnctl() {{ print -r -- $@[-1] >{script}.out; exit }}"
    write(script.parent / ".zshrc", setup)
    with subprocess.Popen(
        ["zsh", "-di"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        env={"HOME": script.parent, "TERM": "xterm", "PATH": "/usr/bin"},
    ) as shell:
        os.write(ours, f"{line}\t\n".encode())
        shell.wait(60)
    os.close(ours)
    os.close(theirs)
    return script.with_name(f"{script.name}.out").read_text().split()


@pytest.mark.parametrize("complete", [in_bash, in_zsh, in_fish, in_powershell])
def test_completions(linux, complete):
    script = write(linux.root / "shell/complete.ps1", linux.run("completions", complete.__name__[3:]).json["text"])
    assert script.read_text() == linux.text("completions", complete.__name__[3:]).out
    assert complete(script, "cudnnctl doc") == ["doctor"]
    assert complete(script, "cudnnctl install --acc") == ["--accept-license"]
    assert complete(script, "cudnnctl verify --up-to tr") == ["train"]


def test_the_man_page_has_every_command_and_flag(linux):
    page = linux.text("completions", "man").out
    done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=page, capture_output=True, text=True)
    assert not done.stderr
    for name in commands_of(linux):
        flags = [word for word in linux.text(name, "--help").out.split() if word.startswith("--")]
        assert f"\n   {name}" in done.stdout and all(flag in done.stdout for flag in flags), name


def test_a_double_click_runs_doctor_and_waits(windows):
    """Under Wine, a program on a terminal is alone in its console, as it is after a double click."""
    status, screen = converse(windows, "\r")
    assert status == 0 and "Driver" in screen and "Enter" in screen
    assert "Enter" not in converse(windows, "", "doctor")[1] and "Enter" not in windows.text().err


def test_a_dropped_archive_is_installed_and_a_dropped_program_repaired(windows):
    status, screen = converse(windows, "y\r\r", pack(windows.root / "我的 a.zip", st.release("windows")))
    assert status == 0 and "Enter" in screen and windows.run("list").json["versions"]
    app = st.program(windows, windows.root / "app", ["cudnn64_9.dll"])
    st.put(app.parent, st.cuda_libraries("windows", "12"))
    status, screen = converse(windows, "y\r\r", app)
    assert status == 0 and "stored-not-placed" in screen and (app.parent / "cudnn_ops64_9.dll").exists(), screen


def test_other_tools_ways_of_naming_a_version(linux):
    assert linux.text("version").out == linux.text("--version").out
    for typed in ("cudnn==9.5", "9.5.x"):
        assert linux.run("install", typed, "--dry-run").json["release"]["cudnn"].startswith("9.5.")
    assert linux.run("install", "12.4", "--offline", status=1).error["hint"].endswith("cuda@12.4")
