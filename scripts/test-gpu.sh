#!/usr/bin/env bash
# Runs verify and bench on this computer's GPU, and installs nothing, so it works with no network.
# It needs python3, and either the means to build or a program that was built elsewhere. docs/verifying.md has more.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

skip() {
  echo "test-gpu: skipped: $*" >&2
  exit 3
}

# In a folder of its own: a build/linux that was copied here is configured for another computer.
build() {
  cmake -S "$root" -B "$root/build/gpu" -DCMAKE_BUILD_TYPE=Release >/dev/null 2>&1 || return 1
  cmake --build "$root/build/gpu" --target cudnnctl --parallel "$(nproc)" >&2 || exit 1
}

command -v python3 >/dev/null || skip "there is no python3"
if [ -z "${CUDNNCTL_PROGRAM:-}" ]; then
  if build; then
    CUDNNCTL_PROGRAM=$root/build/gpu/cudnnctl
  else
    CUDNNCTL_PROGRAM=$root/build/linux/cudnnctl
    echo "test-gpu: CMake or a library's headers are missing, so $CUDNNCTL_PROGRAM is taken as it is" >&2
  fi
fi
"$CUDNNCTL_PROGRAM" --version || skip "run ./dev build on a computer with a network, and bring build/linux/cudnnctl along"
export CUDNNCTL_PROGRAM

python3 -B "$root/tests/verify/on_device/checks.py" "$@"
python3 -B "$root/tests/verify/on_device/against_pytorch.py"
