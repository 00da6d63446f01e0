"""The check of which folder may use which."""

import shutil

import layers
import pytest
from support.hosts import write
from support.places import ROOT


@pytest.mark.parametrize(
    ("file", "header", "is_allowed"),
    [
        ("src/repair/x.c", "diagnosis/rules/finding.h", True),
        ("src/diagnosis/loader/x.c", "core/base/list.h", True),
        ("src/diagnosis/loader/x.c", "diagnosis/rules/finding.h", False),
        ("src/diagnosis/rules/x.c", "diagnosis/report.h", False),
        ("src/journal/x.c", "repair/fix.h", False),
        ("src/workflow/x.c", "core/base/list.h", False),
        ("cli/x.c", "core/base/list.h", False),
    ],
)
def test_an_include_against_the_table_is_found(tmp_path, file, header, is_allowed):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    write(tmp_path / "src" / header)
    write(tmp_path / file, f'#include "{header}"\n')
    assert (layers.find_faults(tmp_path) == []) == is_allowed
