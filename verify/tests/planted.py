"""The library with faults in it, for showing that the harness can fail."""

import sys
from types import ModuleType

import pytest

import tenfold


class Planted(ModuleType):
    """The library, with some functions replaced."""

    def __init__(self, **replacements):
        super().__init__("tenfold")
        vars(self).update(replacements)

    def __getattr__(self, name):
        return getattr(tenfold, name)


def assert_shows_the_fault(script, library, monkeypatch):
    """It passes with the real library, and fails with this one."""
    exec(script, {})
    monkeypatch.setitem(sys.modules, "tenfold", library)
    with pytest.raises(AssertionError):
        exec(script, {})
