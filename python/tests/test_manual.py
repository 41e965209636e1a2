"""The manual's snippets are true. docs/contributing.md gives the rule for each kind of block."""

import importlib.util
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CHECKED = {"python", "cpp", "c", "cmake", "sh"}
PROSE = {"", "text", "mermaid"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(path):
    return path.read_text("utf-8")


def each_snippet(*languages):
    found = [
        pytest.param(code, id=page.name)
        for page in PAGES
        for language, code in BLOCK.findall(read(page))
        if language in languages
    ]
    assert found
    return pytest.mark.parametrize("code", found)


def projects_built_against_a_prefix():
    """The folders with a CMake project of their own that test_installation.py names."""
    test = read(ROOT / "cmake/tests/test_installation.py")
    folders = [path.parent for path in ROOT.glob("cmake/tests/*/CMakeLists.txt")]
    folders += [path.parent for path in EXAMPLES.glob("*/CMakeLists.txt")]
    return [folder for folder in folders if f'"{folder.name}"' in test]


def sources_that_tests_run():
    listing = read(EXAMPLES / "CMakeLists.txt")
    run = set(re.findall(r"tenfold_(?:example|ranks)_test\((\w+) ", listing))
    programs = re.findall(r"(?:tenfold_example\(|add_executable\(tenfold_)(\w+) ([^)]+)\)", listing)
    sources = {EXAMPLES / f for name, files in programs if name in run for f in files.split()}
    for folder in projects_built_against_a_prefix():
        names = re.findall(r"\w+\.c(?:pp)?\b", read(folder / "CMakeLists.txt"))
        sources |= {folder / name for name in names}
    return sources


def headings(page):
    """The anchors that GitHub gives them."""
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_every_block_is_of_a_kind_that_is_checked(page):
    text = read(page)
    assert {language for language, _ in BLOCK.findall(text)} <= CHECKED | PROSE
    # A block that is indented, or fenced in another way, would be missed.
    assert re.findall(r".*(?:```|~~~|<pre).*|\n\n {4,}\S.*", BLOCK.sub("block", text)) == []


@each_snippet(*PROSE)
def test_blocks_that_are_not_run_hold_no_code(code):
    assert not re.search(r"\b(tn|tenfold)(\.|::)\w+\(|#include|^import ", code, re.MULTILINE)


@each_snippet("python")
def test_python_snippets_run(code, request):
    assert "assert" in code
    if "mpi.Communicator(" in code:
        request.getfixturevalue("run_ranks")(code)
    else:
        exec(code, {})


@each_snippet("cpp", "c")
def test_c_and_cpp_snippets_come_from_programs_that_the_tests_run(code):
    assert any(code in read(source) for source in sources_that_tests_run())


def test_the_tests_run_every_example():
    assert {*EXAMPLES.rglob("*.cpp"), *EXAMPLES.rglob("*.c")} - sources_that_tests_run() == set()


@each_snippet("cmake")
def test_cmake_snippets_come_from_projects_that_the_tests_build(code):
    assert any(code in read(path / "CMakeLists.txt") for path in projects_built_against_a_prefix())


@each_snippet("sh")
def test_shell_snippets_parse(code):
    subprocess.run(["bash", "-n"], input=code, text=True, check=True)


@each_page
def test_the_commands_that_a_page_names_exist(page):
    text = read(page)
    usage = read(ROOT / "dev").partition("usage: ./dev")[2].partition("\nEND")[0]
    commands = set(re.findall(r"^  (\w[\w-]*)", usage, re.MULTILINE))
    assert set(re.findall(r"\./dev ([a-z][\w-]*)", text)) <= commands
    for script in re.findall(r"python ([\w/]+/\w+\.py)", text):
        assert (ROOT / script).exists()
    for module in re.findall(r"python -m ([\w.]*\w)", text):
        assert importlib.util.find_spec(module), module


def test_the_packages_to_install_are_all_that_cmake_asks_for():
    asked = re.findall(r"[\w-]+-dev\b", read(ROOT / "cmake/Dependencies.cmake"))
    assert set(asked) <= set(read(ROOT / "docs/getting-started.md").split())


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", BLOCK.sub("", read(page))):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in headings(target)):
            broken.append((path, anchor))
    assert broken == []


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []
