"""The lists of the public API, made from small headers and stubs."""

import textwrap

import pytest
from public_api import cpp_api, differences, python_api


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    return root


def declared(root, text):
    header = f"namespace tenfold {{\n{text}\n}}\n"
    include, *lines = cpp_api(write(root, {"include/tenfold/a.h": header}))
    assert include == "#include <tenfold/a.h>"
    return lines


def test_functions_are_sorted_and_keep_their_defaults_but_not_their_bodies(tmp_path):
    header = """
        int twice(int x,  // A comment.
                  int times = {});
        inline int half(int x) { return x / 2; }
        template <class T> T same(T x) { return x; }
    """
    assert declared(tmp_path, header) == [
        "tenfold: int half(int x)",
        "tenfold: int twice(int x, int times = {})",
        "tenfold: template <class T> T same(T x)",
    ]


def test_members_and_enumerators_keep_their_order(tmp_path):
    header = """
        enum class Side { Right, Left };
        struct Size {
          explicit Size(int n) : width(n) {}
          int width = 1;
          int height;
        };
    """
    assert declared(tmp_path, header) == [
        "tenfold: enum class Side",
        "tenfold: struct Size",
        "tenfold::Side: Right",
        "tenfold::Side: Left",
        "tenfold::Size: explicit Size(int n)",
        "tenfold::Size: int width = 1",
        "tenfold::Size: int height",
    ]


def test_what_users_cannot_rely_on_is_left_out_but_a_friendly_operator_is_not(tmp_path):
    header = """
        namespace detail { struct Node {}; }
        void adopt(detail::Node* node);
        class Handle {
         public:
          int size() const;
         protected:
          void reset();
         private:
          int count_;
          friend void swap(Handle& a, Handle& b);
          friend bool operator==(Handle a, Handle b);
        };
    """
    assert declared(tmp_path, header) == [
        "tenfold: class Handle",
        "tenfold::Handle: int size() const",
        "tenfold::Handle: friend bool operator==(Handle a, Handle b)",
    ]


def test_the_installed_headers_of_every_folder_are_read_with_their_macros_expanded(tmp_path):
    files = {
        "include/tenfold/a.h": """
            #include <stddef.h>
            #include <tenfold/detail/macros.h>
            namespace tenfold { DECLARE(count); }
        """,
        "runtime/include/tenfold/detail/macros.h": "#define DECLARE(name) size_t name()\n",
        "runtime/include/tenfold/c.h": 'extern "C" { int tenfold_run(); }\n',
        "runtime/src/private.h": "int hidden();\n",
        ".venv/include/foreign.h": "int foreign();\n",
    }
    assert list(cpp_api(write(tmp_path, files))) == [
        "#include <tenfold/a.h>",
        "#include <tenfold/c.h>",
        "C: int tenfold_run()",
        "tenfold: size_t count()",
    ]


def test_a_header_that_does_not_parse_is_an_error(tmp_path):
    with pytest.raises(RuntimeError, match=r"do not parse.*Unknown"):
        declared(tmp_path, "Unknown make();")


def test_stubs_give_their_public_names_with_types_and_defaults(tmp_path):
    files = {
        "__init__.pyi": """
            import typing
            from tenfold.linalg import vecdot as vecdot, Unexported
            pi: builtins.float = 3.14
            _cache: int
            class Tensor(Base):
                @property
                def size(self) -> int: ...
                def __len__(self) -> int: ...
                def _private(self) -> None: ...
        """,
        "linalg.pyi": """
            def vecdot(a: typing.Any, /, *, axis: int = -1) -> Tensor:
                "A docstring."
        """,
    }
    assert list(python_api(write(tmp_path / "tenfold", files))) == [
        "tenfold: vecdot = tenfold.linalg.vecdot",
        "tenfold: pi: float",
        "tenfold: class Tensor(Base)",
        "tenfold.Tensor: @property size(self) -> int",
        "tenfold.Tensor: __len__(self) -> int",
        "tenfold.linalg: vecdot(a: Any, /, *, axis: int=-1) -> Tensor",
    ]


def test_only_lines_that_come_or_go_are_reported(tmp_path):
    def changes(name, *lines):
        found = differences(tmp_path / name, lines)
        return [line for line in found if not line.startswith(("---", "+++", "@@"))]

    write(tmp_path, {"list.txt": "kept\nold\n"})
    assert differences(tmp_path / "list.txt", ["kept", "old"]) == []
    assert changes("list.txt", "kept", "new") == ["-old", "+new"]
    assert changes("absent.txt", "new") == ["+new"]
