import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TIDY = Path(__file__).parents[1] / "tidy.py"
SETTINGS = "Checks: -*,{}\nWarningsAsErrors: '*'\nHeaderFilterRegex: '.*'\n"


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "a project"
    root.mkdir()
    (root / ".clang-tidy").write_text(SETTINGS.format("modernize-use-nullptr"))
    (root / "a.h").write_text("#ifdef OLD\nint* pointer = 0;\n#endif\n")
    (root / "a.cpp").write_text('#include "a.h"\ntypedef int Number;\n')
    return root


def tidy(root, flags=""):
    source = root / "a.cpp"
    command = f"c++ {flags} -o a.o -c '{source}'"
    entry = {"directory": str(root), "file": str(source), "command": command}
    (root / "compile_commands.json").write_text(json.dumps([entry]))
    done = subprocess.run(
        [sys.executable, TIDY, "--build", ".", "a.cpp"],
        cwd=root,
        env=os.environ | {"XDG_CACHE_HOME": str(root.parent / "cache")},
        capture_output=True,
        text=True,
        check=False,
    )
    [result] = (k for k in ("unchanged", "clean", "with findings") if f"1 {k}" in done.stdout)
    assert done.returncode == (result == "with findings")
    return result


def test_a_pass_is_remembered_in_a_clone_too(project):
    assert [tidy(project), tidy(project)] == ["clean", "unchanged"]
    assert tidy(shutil.copytree(project, project.with_name("clone"))) == "unchanged"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cpp", "int* pointer = 0;\n"),
        ("a.cpp", '#include "absent.h"\n'),
        ("a.h", "int* pointer = 0;\n"),
        (".clang-tidy", SETTINGS.format("modernize-use-using")),
    ],
)
def test_a_changed_file_is_checked_again_until_it_passes(project, name, text):
    assert tidy(project) == "clean"
    (project / name).write_text(text)
    assert [tidy(project), tidy(project)] == ["with findings"] * 2


def test_a_changed_flag_is_checked_again(project):
    assert [tidy(project), tidy(project, "-DOLD")] == ["clean", "with findings"]
