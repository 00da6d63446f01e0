#!/usr/bin/env bash
# Checks every source file. Run it through `./dev lint`, which builds first: clang-tidy reads the compile commands.
set -euo pipefail
cd "$(dirname "$0")/.."

tracked() { git ls-files --cached --others --exclude-standard "$@"; }
windows_only='/win/|_win\.c$'

tracked '*.c' '*.h' | xargs clang-format --dry-run --Werror
tracked '*.c' | grep -Ev "$windows_only|^tests/(standins|verify)/" | xargs -P "$(nproc)" -n 8 clang-tidy --quiet -p build/linux 2>&1 |
  { grep -v 'warnings\? generated' || true; }
tracked '*.c' | grep -E "$windows_only" | xargs -P "$(nproc)" -n 2 clang-tidy --quiet -p build/windows 2>&1 |
  { grep -v 'warnings\? generated' || true; }
# The tests compile these themselves, each with its own definitions, and some against NVIDIA's headers.
options=$(PYTHONPATH=tests:scripts python -m support.nvidia)
mapfile -t headers <<<"$options"
tracked 'tests/standins/*.c' 'tests/verify/*.c' |
  xargs -P "$(nproc)" -I '{}' clang-tidy --quiet '{}' -- -std=c11 -D_GNU_SOURCE -Isrc "${headers[@]}" 2>&1 |
  { grep -v 'warnings\? generated' || true; }
python scripts/layers.py
python scripts/translations.py check
ruff check --quiet .
ruff format --quiet --check .
mypy --no-error-summary
shellcheck dev .ci/run scripts/*.sh
echo "lint: clean"
