"""Files that are cut, damaged or wrong, and writes that fail."""

import io
import json
import os
import pickle
import subprocess
import zipfile

import h5py
import numpy as np
import pytest

import tenfold as tn

X = np.arange(12.0).reshape(3, 4)
KINDS = [("npy", False), ("npz", False), ("npz", True), ("safetensors", False)]


def contents_for(ending):
    return X if ending == "npy" else {"x": X}


def npy(descr="'<f8'", shape="(1,)", data=bytes(8), version=b"\1\0"):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY" + version + len(header).to_bytes(2, "little") + header + data


def zipped(*members, method=zipfile.ZIP_STORED, claimed=None):
    with io.BytesIO() as file:
        with zipfile.ZipFile(file, "w", method) as archive:
            for name, data in members:
                archive.writestr(name, data)
            archive.filelist[0].file_size = claimed or archive.filelist[0].file_size
        return file.getvalue()


def safe(data=bytes(8), **fields):
    record = {"dtype": "F64", "shape": [1], "data_offsets": [0, 8]}
    header = json.dumps({"x": record | fields}).encode()
    return len(header).to_bytes(8, "little") + header + data


HUGE = npy(shape=f"({2**37},)")
BAD = {
    "it is empty": b"",
    "starts with 'x,y": b"x,y\n1,2\n3,4\n",
    "Python pickle": pickle.dumps(X),
    "gzip": b"\x1f\x8b\x08" + bytes(20),
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "pickled Python objects": npy("'|O'"),
    "named fields": npy("[('a', '<f8')]"),
    "dtype is 'U2'": npy("'<U2'"),
    "dtype is 'f16'": npy("'<f16'"),
    "bfloat16": npy("'<V2'"),
    "format is 4.0": npy(version=b"\4\0"),
    "claims to take 4294967295 bytes": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    r"cut short: float64\[137438953472\] takes 1099511627776 bytes, but 8": HUGE,
    r"too long: float64\[1\] takes 8 bytes, but 9": npy(data=bytes(9)),
    "overflows": npy(shape=f"(0, {2**32}, {2**32})"),
    "65 axes": npy(shape=str((1,) * 65)),
    "expected an extent": npy(shape="(-1,)"),
    "expected a string at '__import__": npy("__import__('os')"),
    "repeated key, 'shape'": npy(shape="(1,), 'shape': (1,)"),
    "'x': it holds pickled": zipped(("x.npy", npy("'|O'"))),
    "'notes.txt': it is not in the .npy format": zipped(("notes.txt", "some notes")),
    "PyTorch pickle": zipped(("model/data.pkl", "")),
    "holds 'x' twice": zipped(("x.npy", npy()), ("x", npy())),
    "method 12": zipped(("x.npy", npy()), method=zipfile.ZIP_BZIP2),
    "cannot unpack to 1099511": zipped(
        ("x.npy", HUGE), method=zipfile.ZIP_DEFLATED, claimed=len(HUGE) - 8 + 2**40
    ),
    "ends early": zipped(
        ("x.npy", npy(shape="(2,)")), method=zipfile.ZIP_DEFLATED, claimed=len(npy()) + 8
    ),
    "claims to take 1099511627776": (2**40).to_bytes(8, "little") + b"{}",
    "not JSON": (2).to_bytes(8, "little") + b"{]",
    "no valid 'shape'": safe(shape=[-1]),
    "no valid 'data_offsets'": safe(data_offsets=[8, 0]),
    "no valid 'dtype'": safe(dtype=8),
    "dtype is 'F8_E4M3'": safe(dtype="F8_E4M3"),
    "starts at byte 8": safe(bytes(16), data_offsets=[8, 16]),
    "too long: its tensors take 8 bytes, but 9": safe(bytes(9)),
    "takes 8796093022208 bytes, but is given 8": safe(shape=[2**40]),
}


@pytest.mark.parametrize("cause", BAD)
def test_an_error_names_the_file_and_the_cause(cause, tmp_path):
    (tmp_path / "bad").write_bytes(BAD[cause])
    with pytest.raises(tn.FileError, match=rf"^load: '.*/bad': .*{cause}"):
        tn.load(tmp_path / "bad")


@pytest.mark.parametrize(("ending", "compress"), [*KINDS, ("h5", False)])
def test_a_file_that_is_cut_anywhere_is_refused(ending, compress, tmp_path, capfd):
    path = tmp_path / f"a.{ending}"
    tn.save(path, contents_for(ending), compress=compress)
    for size in reversed(range(1, path.stat().st_size, 37 if ending == "h5" else 1)):
        os.truncate(path, size)
        with pytest.raises(tn.FileError, match=r"cut short|HDF5 reports"):
            tn.load(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("ending", "compress"), KINDS)
def test_any_changed_byte_gives_an_error_or_tensors(ending, compress, tmp_path):
    path = tmp_path / f"a.{ending}"
    tn.save(path, contents_for(ending), compress=compress)
    whole, refused = path.read_bytes(), 0
    with open(path, "r+b", buffering=0) as file:
        for place in range(len(whole)):
            for flip in (0x01, 0x80, 0xFF):
                os.pwrite(file.fileno(), bytes([whole[place] ^ flip]), place)
                try:
                    found = tn.load(path)
                except tn.FileError:
                    refused += 1
                    continue
                # Only a zip archive has checksums.
                assert ending != "npz" or found["x"].tolist() == X.tolist()
            os.pwrite(file.fileno(), whole[place : place + 1], place)
    assert refused > 100


def test_a_changed_byte_in_an_hdf5_file_never_ends_the_process(tmp_path, capfd):
    path = tmp_path / "a.h5"
    tn.save(path, {"x": X}, compress=True)
    whole, refused = path.read_bytes(), 0
    for place in [k for k, byte in enumerate(whole) if byte not in (0, 0xFF)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            tn.load(path, max_bytes=2**20)
        except (tn.FileError, tn.MemoryError):
            refused += 1
    assert refused > 50
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("fault", ["__builtin_trap();", "for (volatile int x = 1; x;) {}"])
def test_an_hdf5_library_that_crashes_or_loops_gives_an_error(fault, tmp_path, monkeypatch):
    tn.save(tmp_path / "a.h5", {"x": X})
    source = f"[[gnu::constructor]] void on_loading() {{ {fault} }}"
    build = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "faulty.so"]
    subprocess.run(build, input=source, text=True, check=True)
    with monkeypatch.context() as patch:
        patch.setenv("TENFOLD_HDF5_LIBRARY", str(tmp_path / "faulty.so"))
        with pytest.raises(tn.FileError, match="crashed or made no progress"):
            tn.load(tmp_path / "a.h5")
    assert tn.load(tmp_path / "a.h5", "x").tolist() == X.tolist()


def test_a_member_that_cannot_be_read_does_not_hide_the_others(tmp_path):
    np.savez(tmp_path / "a.npz", x=X, settings=np.array({"rate": 1}))
    assert tn.load(tmp_path / "a.npz", "x").tolist() == X.tolist()


def test_hdf5_datasets_that_are_no_tensors(tmp_path):
    (tmp_path / "raw").write_bytes(bytes(8))
    with h5py.File(tmp_path / "a", "w") as file:
        file["text"] = "abc"
        file["table"] = np.zeros(2, [("a", "f4"), ("b", "f4")])
        file["wide"] = np.zeros(2, np.longdouble)
        file["null"] = h5py.Empty("f4")
        file.create_dataset("outside", (1,), "f8", external=[(str(tmp_path / "raw"), 0, 8)])
        file.create_dataset("filtered", data=np.zeros(999), compression="lzf")
        file.create_dataset("vast", (2**25, 2**25), "f8", chunks=(8, 8))
    causes = {"text": "strings", "table": "named fields", "wide": "float128", "null": "no shape"}
    causes |= {"outside": "other files", "filtered": "filter"}
    for name, cause in causes.items():
        with pytest.raises(tn.FileError, match=f"'{name}': .*{cause}"):
            tn.load(tmp_path / "a", name)
    with pytest.raises(tn.MemoryError, match="this machine's memory"):
        tn.load(tmp_path / "a", "vast")


@pytest.mark.parametrize("ending", ["npy", "h5"])
def test_a_private_file_stays_private_when_it_is_replaced(ending, tmp_path):
    path = tmp_path / f"a.{ending}"
    path.touch(0o600)
    tn.save(path, contents_for(ending))
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_tree_is_refused_with_the_name_of_the_entry(tmp_path):
    with pytest.raises(tn.DTypeError, match=r"'layer' is a dict; give a tensor, or a flat dict"):
        tn.save(tmp_path / "a.npz", {"layer": {"w": X}})


def test_paths_that_are_no_files(tmp_path):
    os.mkfifo(tmp_path / "pipe.npy")
    for path, cause in [("pipe.npy", "no regular file"), ("absent/a.npy", "No such file")]:
        with pytest.raises(tn.FileError, match=cause):
            tn.load(tmp_path / path)
        with pytest.raises(tn.FileError, match=cause):
            tn.save(tmp_path / path, X)


@pytest.mark.parametrize(
    ("name", "contents", "options", "error", "cause"),
    [
        ("a.csv", X, {}, tn.ArgumentError, "give a format"),
        ("a.npy", X, {"format": "csv"}, tn.ArgumentError, "'csv'"),
        ("a.npy", {"x": X}, {}, tn.ArgumentError, "use .npz for several"),
        ("a.npy", X, {"compress": True}, tn.ArgumentError, "can be compressed"),
        ("a.npz", X, {}, tn.ArgumentError, "pass a dict"),
        ("a.npz", {1: X}, {}, tn.DTypeError, "name is a str"),
        ("a.npz", {"a\0b": X}, {}, tn.ArgumentError, "holds a zero"),
        ("a.npz", {"a": X, "b" * 70_000: X}, {}, tn.ArgumentError, "too long"),
        ("a.safetensors", {"\udcff": X}, {}, tn.ArgumentError, "not UTF-8"),
        ("a.safetensors", {"x": X * 1j}, {}, tn.DTypeError, "cannot hold complex128"),
        ("a.safetensors", {"__metadata__": X}, {}, tn.ArgumentError, "reserves"),
        ("a.h5", {"a": X, "a.b": X, "a/b": X}, {}, tn.ArgumentError, "both a tensor and the group"),
        ("a.h5", {"/a": X}, {}, tn.ArgumentError, "would drop"),
        ("a.h5", {"a": np.ones((1,) * 33)}, {}, tn.ArgumentError, "33 axes"),
    ],
)
def test_a_refused_save_leaves_the_old_file(name, contents, options, error, cause, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(error, match=cause):
        tn.save(tmp_path / name, contents, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_that_fails_halfway_leaves_the_old_file(run_program, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = ["a.npy", "a.npz", "a.safetensors", "a.h5"]
    for name in names:
        (tmp_path / name).write_text("old")
    printed = run_program(f"""
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        x = tn.ones(10_000)
        for name in {names}:
            try:
                tn.save(name, tn.concat([x, x]) if name == "a.npy" else dict(a=x, b=x))
            except tn.FileError as error:
                print(error)
    """)
    assert printed.splitlines() == [f"save: cannot write '{n}': File too large" for n in names]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 4
