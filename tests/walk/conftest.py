import pytest
from walk.computer import Computer
from walk.runners import LinuxRunner, WindowsRunner
from walk.search_paths import LinuxPaths, WindowsPaths
from walk.walker import Walker


@pytest.fixture
def walker(request, host, mirror):
    mirror.serve(host)
    # With one thread, the call at which a command is killed is the same in a replay.
    host.set(CUDNNCTL_THREADS=1)
    if host.windows:
        runner = WindowsRunner(host)
        search_paths = WindowsPaths(runner, request.getfixturevalue("registry"))
    else:
        runner = LinuxRunner(request.getfixturevalue("isolated"))
        search_paths = LinuxPaths(host)

    yield Walker(Computer(host, search_paths, mirror), runner)
    runner.close()
