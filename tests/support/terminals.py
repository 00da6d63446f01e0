"""A real pseudo-terminal."""

import os
import pty
import subprocess


def converse(host, typed, *words):
    ours, theirs = pty.openpty()
    environment = host.variables() | {"TERM": "xterm"}
    child = subprocess.Popen(
        host.command(host.program, *words), env=environment, cwd=host.cwd, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    try:
        while chunk := os.read(ours, 65536):
            screen += chunk
    except OSError:
        os.close(ours)
    return child.wait(), screen.decode()
