import pefile
from support.hosts import Windows


def test_the_exe_imports_only_known_dlls_and_has_its_manifest():
    imports = {entry.dll.decode().lower() for entry in pefile.PE(Windows.program).DIRECTORY_ENTRY_IMPORT}
    assert imports <= {"kernel32.dll", "advapi32.dll", "msvcrt.dll"}
    content = Windows.program.read_bytes()
    assert b'level="asInvoker"' in content and b"longPathAware" in content
