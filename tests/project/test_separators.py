"""A search path would cut a folder with a separator in two, and the system's cuDNN would load in silence."""

import pytest
from support import standins as st
from support.stores import store


@pytest.mark.parametrize(("host", "name"), [("linux", "a:b"), ("linux", "a;b"), ("windows", "a;b")], indirect=["host"])
def test_a_store_that_no_search_path_can_hold(host, name):
    host.set(CUDNNCTL_HOME=host.root / name)
    archive = store(host, "9.5.0")
    app = st.program(host, host.root / "app", [st.cudnn_name(host.system, 9)], runpath="$ORIGIN")
    host.refused("bad-path", "use", "9.5", "--user", "--yes")
    host.refused("bad-path", "env", "--with", "9.5")
    outcome = host.text("run", "--with", "9.5", "--", app)
    assert outcome.status == 1 and "a search path cannot hold" in outcome.err
    if host.windows or ":" in name:
        host.refused("bad-path", "flags", "--with", "9.5", "--msbuild" if host.windows else "--pkg-config")

    # What needs no search path goes on working.
    host.run("env", "--off")
    host.run("install", archive, "--for", app.parent, "--yes")


def test_other_marks_do_no_harm(linux):
    linux.set(CUDNNCTL_HOME=linux.root / "a#b, c")
    store(linux, "9.5.0")
    assert "a#b, c" in linux.text("run", "--with", "9.5", "--", "printenv", "LD_LIBRARY_PATH").out
