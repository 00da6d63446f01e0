"""Small real projects, built with the settings that `cudnnctl flags` gives. Each returns what its program prints."""

from support.hosts import write

SOURCE = """#include <cudnn.h>
#include <stdio.h>
int main(void) { printf("%zu", cudnnGetVersion()); }
"""
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(cudnn CONFIG REQUIRED)
add_executable(app app.c)
target_link_libraries(app cudnn::cudnn)
if(NOT EXISTS "${CUDNN_INCLUDE_DIR}/cudnn.h" OR NOT EXISTS "${CUDNN_LIBRARY}")
  message(FATAL_ERROR "the finders' variables are wrong")
endif()
"""


def project_with(host, kind, choice, script):
    folder = write(host.root / kind / "app.c", SOURCE).parent
    write(folder / "CMakeLists.txt", PROJECT)
    host.run("flags", f"--{kind}", *choice, "-o", folder)
    outcome = host.start("sh", "-c", f'cd "$1" && {script} >&2 && ./app', "sh", folder)
    assert outcome.status == 0, outcome.err
    return int(outcome.out)


def with_cmake(host, *choice):
    return project_with(host, "cmake", choice, "cmake -G Ninja -C cudnn-config.cmake -Dcudnn_DIR=. . >&2 && ninja")


def with_pkg_config(host, *choice):
    return project_with(
        host, "pkg-config", choice, 'eval "cc app.c -o app $(PKG_CONFIG_PATH=. pkg-config --cflags --libs cudnn)"'
    )
