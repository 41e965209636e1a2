"""The bugs of `python -m verify.planting` still fit the sources."""

import pytest

from verify.planting.bugs import BUGS
from verify.planting.plant import ROOT, planted_source


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_a_bug_changes_one_place(bug):
    assert planted_source(bug) != (ROOT / bug.file).read_text(encoding="utf-8")
