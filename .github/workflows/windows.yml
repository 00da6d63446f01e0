name: Windows

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  native:
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Find Ninja and vcpkg
        run: |
          python -m pip install ninja
          "VCPKG_ROOT=$env:VCPKG_INSTALLATION_ROOT" >> $env:GITHUB_ENV
      - name: Configure
        run: cmake --preset windows-native
      - name: Build
        run: cmake --build --preset windows-native
      - name: Test
        run: ctest --preset windows-native
      - uses: actions/upload-artifact@v4
        with:
          name: cudnnctl
          path: build/windows-native/cudnnctl.exe
