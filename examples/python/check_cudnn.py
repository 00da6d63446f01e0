"""Checks this Python environment's cuDNN before a framework is imported. Usage: check_cudnn.py [LIBRARY]"""

import ctypes
import json
import sys
from typing import Any


def doctor(library_path: str, target: str) -> dict[str, Any]:
    """The object that `cudnnctl doctor TARGET --json` prints."""
    library = ctypes.CDLL(library_path)
    library.cudnnctl_request_new.restype = library.cudnnctl_doctor.restype = ctypes.c_void_p
    library.cudnnctl_result_json.restype = ctypes.c_char_p
    request = ctypes.c_void_p(library.cudnnctl_request_new())
    library.cudnnctl_add_argument(request, target.encode())
    library.cudnnctl_set_language(request, b"auto")
    result = ctypes.c_void_p(library.cudnnctl_doctor(request))
    try:
        if not result:
            raise MemoryError
        return dict(json.loads(library.cudnnctl_result_json(result)))
    finally:
        library.cudnnctl_result_free(result)
        library.cudnnctl_request_free(request)


def main() -> int:
    usual = "libcudnnctl.dll" if sys.platform == "win32" else "libcudnnctl.so.0"
    report = doctor(sys.argv[1] if sys.argv[1:] else usual, sys.executable)
    if "error" in report:
        print(f"cuDNN was not checked: {report['error']['message']}")
        return 3
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    for finding in errors:
        print(f"{finding['message']} [{finding['code']}]\n  fix: {finding['fix']}")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
