"""A real pseudo-terminal."""

import contextlib
import os
import pty
import re
import select
import subprocess

ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\x1b].*?\x07")
PATIENCE = 300


def on_terminal(host, words, typed="", answer=lambda screen: ""):
    """Types `typed` at once, and then what `answer` makes of each new state of the screen."""
    ours, theirs = pty.openpty()
    environment = host.variables() | {"TERM": "xterm"}
    child = subprocess.Popen(
        host.command(host.program, *words), env=environment, cwd=host.cwd, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    with contextlib.suppress(OSError):
        while select.select([ours], [], [], PATIENCE)[0] and (chunk := os.read(ours, 65536)):
            screen += chunk
            os.write(ours, answer(screen.decode(errors="replace")).encode())
        child.kill()
    os.close(ours)
    return child.wait(), screen.decode()


def converse(host, typed, *words):
    return on_terminal(host, words, typed)


def agree(host, *words):
    """Says yes to every question, and takes the first choice. Gives the screen without its escapes."""
    answered = 0

    def answer(screen):
        nonlocal answered
        questions = re.findall(r"\[(y/N|1)]", ESCAPES.sub("", screen))
        fresh, answered = questions[answered:], len(questions)
        return "".join(f"{question[0]}\r" for question in fresh)

    status, screen = on_terminal(host, words, answer=answer)
    return status, ESCAPES.sub("", screen.replace("\x1b[1C", " ")).replace("\r\n", "\n")
