"""Where the builds and the caches are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("CUDNNCTL_DEV_CACHE") or Path.home() / ".cache/cudnnctl-dev")
BUILDS = {"linux": ROOT / "build" / os.environ.get("CUDNNCTL_TEST_BUILD", "linux"), "windows": ROOT / "build/windows"}
SHARED = ROOT.parent / "shared"
