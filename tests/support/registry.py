"""The stored variables of a Wine prefix, read and written without cudnnctl."""

import json

from support import pythons
from support.hosts import write

USER = "Environment"
MACHINE = r"System\CurrentControlSet\Control\Session Manager\Environment"
REG_SZ, REG_EXPAND_SZ = 1, 2

# Raw bytes in and out, so that nothing is tidied on the way.
REGISTRY = """
import ctypes, json, sys, winreg
key, name, *new = json.load(open("registry.json"))
root = winreg.HKEY_CURRENT_USER if key == "Environment" else winreg.HKEY_LOCAL_MACHINE
key = winreg.OpenKey(root, key, 0, winreg.KEY_ALL_ACCESS)
size, kind, data = ctypes.c_ulong(70000), ctypes.c_ulong(), ctypes.create_string_buffer(70000)
query = ctypes.windll.advapi32.RegQueryValueExW
absent = query(ctypes.c_void_p(int(key)), name, None, ctypes.byref(kind), data, ctypes.byref(size))
print(json.dumps(None if absent else [kind.value, data.raw[: size.value].decode("utf-16-le")]))
if new and new[0]:
    winreg.SetValueEx(key, name, 0, new[0][0], new[0][1].rstrip("\\0"))
elif new and not absent:
    winreg.DeleteValue(key, name)
"""


class Registry:
    def __init__(self, host):
        self.host = host
        self.python = pythons.base_python(host) / "python.exe"
        self.originals = {}

    def ask(self, *words):
        write(self.host.cwd / "registry.json", json.dumps(words))
        return json.loads(self.host.start(self.python, "-c", REGISTRY).out)

    def set(self, key, name, text, kind=REG_EXPAND_SZ):
        self.originals.setdefault((key, name), self.ask(key, name, None if text is None else [kind, text]))

    def entries(self, key=USER):
        return self.ask(key, "Path")[1].rstrip("\0").split(";")
