import pefile
from support.hosts import Windows


def test_the_exe_imports_only_known_dlls_and_has_its_manifest():
    imports = {entry.dll.decode().lower() for entry in pefile.PE(Windows.program).DIRECTORY_ENTRY_IMPORT}
    assert imports <= {"kernel32.dll", "advapi32.dll", "msvcrt.dll"}
    content = Windows.program.read_bytes()
    assert b'level="asInvoker"' in content and b"longPathAware" in content


def test_help_lists_every_command_with_its_flags(host):
    names = [line.split()[0] for line in host.text("--help").out.splitlines() if line.startswith("  ")]
    assert {"doctor", "inspect", "install", "undo", "verify"} <= set(names)
    for name in names:
        assert "--json" in host.text(name, "--help").out
