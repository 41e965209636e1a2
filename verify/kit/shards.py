"""A plugin of pytest: processes that are given one `--claims FOLDER` share out the tests.

Each runs the next test that no other has claimed, so all end together, and one that crashes or
hangs loses only the test that it was running.
"""

import hashlib
from pathlib import Path
from typing import Any


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--claims", type=Path)


def claim(folder: Path, test: str) -> bool:
    try:
        (folder / hashlib.sha256(test.encode()).hexdigest()).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def pytest_runtestloop(session: Any) -> bool | None:
    folder = session.config.getoption("claims")
    if folder is None:
        return None
    for item in session.items:
        if claim(folder, item.nodeid):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
            # After a fault in a kernel, CUDA fails every later call of this process.
            if session.shouldstop:
                break
    return True


def pytest_exception_interact(node: Any, call: Any) -> None:
    if call.when == "teardown":
        node.session.shouldstop = "the GPU may be unusable, so other processes take the rest"
