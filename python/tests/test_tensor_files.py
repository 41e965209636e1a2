"""`save` and `load`, against NumPy, safetensors and h5py."""

import io
import os
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors
import safetensors.numpy

import tenfold as tn

DTYPES = sorted({x.name for x in vars(tn).values() if isinstance(x, tn.DType)} - {"bfloat16"})
SHAPES = [(), (0,), (5,), (2, 0, 3), (2, 3, 4)]
CONTAINERS = ["npz", "safetensors", "h5"]


def sample(dtype, shape):
    """Any bits at all, NaNs included."""
    random = np.random.default_rng(0)
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(random.bytes(count), dtype).reshape(shape)


def samples(but=()):
    return {f"{d} {s}": sample(d, s) for d in DTYPES if d not in but for s in SHAPES}


def check_same(found, expected):
    if isinstance(expected, dict):
        assert sorted(found) == sorted(expected)
        for name in expected:
            check_same(found[name], expected[name])
        return
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


def swapped(array):
    return array.byteswap().view(array.dtype.newbyteorder())


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_of_every_version_byte_order_and_layout(version, tmp_path):
    for array in samples().values():
        for stored in (array, swapped(array), array.copy("F"), swapped(array).copy("F")):
            with open(tmp_path / "a", "wb") as file:
                np.lib.format.write_array(file, stored, version)
            check_same(tn.load(tmp_path / "a"), array)


def test_numpy_maps_a_saved_npy(tmp_path):
    for array in samples().values():
        tn.save(tmp_path / "a.npy", tn.asarray(array))
        check_same(np.load(tmp_path / "a.npy"), array)
        assert ((tmp_path / "a.npy").stat().st_size - array.nbytes) % 64 == 0
    array = sample("float64", (4, 6))
    tn.save(tmp_path / "a.npy", tn.asarray(array).T[::-2].requires_grad_())
    check_same(np.load(tmp_path / "a.npy", mmap_mode="r"), array.T[::-2])


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<i4', 'fortran_order': False, 'shape': (1L, 2L), }",
        '{"shape":(1,2,),"fortran_order":True,"descr":"i4"}',
        "  {u'descr' : u'=i4',\r\n\t'fortran_order' : False, 'shape' : ( 1 , 2 )}\r\n",
    ],
)
def test_npy_headers_as_other_programs_spell_them(header, tmp_path):
    start = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little")
    (tmp_path / "a").write_bytes(start + header.encode() + b"\1\0\0\0\2\0\0\0")
    assert tn.load(tmp_path / "a").tolist() == [[1, 2]]


@pytest.mark.parametrize("compress", [False, True])
def test_npz_both_ways(compress, tmp_path):
    arrays = samples() | {"größe/π": np.arange(700_000.0), "": np.ones(1), "a.npy": np.ones(2)}
    (np.savez_compressed if compress else np.savez)(tmp_path / "a.npz", **arrays)
    check_same(tn.load(tmp_path / "a.npz"), arrays)
    tn.save(tmp_path / "b.npz", arrays, compress=compress)
    check_same(dict(np.load(tmp_path / "b.npz")), arrays)
    check_same(tn.load_all(tmp_path / "b.npz"), arrays)
    assert ((tmp_path / "b.npz").stat().st_size < 2_000_000) == compress


def test_zip64_and_archives_that_were_written_to_a_stream(tmp_path, monkeypatch):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    arrays = {"a": np.arange(50.0), "b": np.eye(3).copy("F")}
    with Pipe() as pipe:
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = b"from a stream"
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array)
        assert b"PK\6\6" in pipe.getvalue()
        (tmp_path / "a").write_bytes(pipe.getvalue())
    check_same(tn.load(tmp_path / "a"), arrays)


def test_more_members_than_a_plain_zip_can_count(tmp_path):
    one = tn.ones(1)
    tn.save(tmp_path / "a.npz", dict.fromkeys(map(str, range(66_000)), one))
    with np.load(tmp_path / "a.npz") as archive:
        assert len(archive.files) == 66_000 and archive["65999"].tolist() == [1]
    assert tn.load(tmp_path / "a.npz", "65999").tolist() == [1]


def test_safetensors_both_ways(tmp_path):
    arrays = samples(but=["complex128"]) | {'"größe"\n': np.ones(2)}
    safetensors.numpy.save_file(arrays, tmp_path / "a", metadata={"format": "np"})
    check_same(tn.load(tmp_path / "a"), arrays)
    tn.save(tmp_path / "b.safetensors", arrays)
    check_same(safetensors.numpy.load_file(tmp_path / "b.safetensors"), arrays)


@pytest.mark.parametrize("compress", [False, True])
def test_hdf5_both_ways(compress, tmp_path):
    arrays = samples() | {"a/b/größe": np.arange(700_000.0).reshape(7, -1)}
    with h5py.File(tmp_path / "a", "w", userblock_size=1024) as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, compression=(compress and array.size > 1) or None)
        file["a/b/loop"] = file["a"]
        file["alias"] = h5py.SoftLink("/a")
        file["outside"] = h5py.ExternalLink(str(tmp_path / "absent"), "/")
    check_same(tn.load(tmp_path / "a"), arrays)
    tn.save(tmp_path / "b.h5", arrays, compress=compress)
    with h5py.File(tmp_path / "b.h5") as file:
        check_same({name: file[name][...] for name in arrays}, arrays)
    assert ((tmp_path / "b.h5").stat().st_size < 2_000_000) == compress


def test_hdf5_of_the_other_byte_order_and_with_other_names_for_parts(tmp_path):
    arrays = {dtype: np.arange(5).astype(dtype) for dtype in DTYPES}
    with h5py.File(tmp_path / "a", "w") as file:
        for name, array in arrays.items():
            file[name] = swapped(array)
        file["parts"] = np.array([(1, 2)], [("imag", "f4"), ("real", "f4")])
    check_same(tn.load(tmp_path / "a"), arrays | {"parts": np.array([2 + 1j], np.complex64)})


def test_the_hdf5_library_may_be_the_one_that_h5py_uses(run_program, monkeypatch, tmp_path):
    [library] = Path(h5py.__file__).parents[1].glob("h5py.libs/libhdf5-*")
    monkeypatch.setenv("TENFOLD_HDF5_LIBRARY", str(library))
    monkeypatch.chdir(tmp_path)
    run_program("""
        import h5py, numpy as np
        tn.save("a.h5", {"x": [1j, 2]})
        with h5py.File("a.h5", "a", libver="latest") as file:
            file.create_dataset("native", data=file["x"][...], dtype=h5py.h5t.COMPLEX_IEEE_F64LE)
        assert [x.tolist() for x in tn.load("a.h5").values()] == [[1j, 2]] * 2
    """)


def test_a_missing_hdf5_library_is_named(run_program, monkeypatch, tmp_path):
    monkeypatch.setenv("TENFOLD_HDF5_LIBRARY", str(tmp_path / "absent.so"))
    monkeypatch.chdir(tmp_path)
    printed = run_program("""
        try:
            tn.save("a.h5", {"x": 1})
        except tn.UnsupportedError as error:
            print(error)
    """)
    assert "TENFOLD_HDF5_LIBRARY" in printed and "absent.so" in printed
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("ending", CONTAINERS)
def test_one_tensor_by_name_and_none_at_all(ending, tmp_path):
    path = tmp_path / f"a.{ending}"
    tn.save(path, {"w": np.eye(2), "b": [1, 2]})
    assert tn.load(path, "b").tolist() == [1, 2]
    with pytest.raises(tn.ArgumentError, match=r"no tensor 'x'; it holds .*'w'"):
        tn.load(path, "x")
    with pytest.raises(tn.MemoryError, match="take 48 bytes, but max_bytes is 47"):
        tn.load(path, max_bytes=47)
    assert len(tn.load(path, max_bytes=48)) == 2
    tn.save(path, {})
    assert tn.load(path) == {}


def test_what_is_loaded_under_a_transform_is_a_constant(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1.0, 2], [3, 4]], order="F"))
    gradient = tn.grad(lambda x: tn.sum(x * tn.load(tmp_path / "a.npy")))(tn.ones((2, 2)))
    assert gradient.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(tn.ArgumentError, match="no value inside jit"):
        tn.jit(lambda x: tn.save(tmp_path / "a.npy", x))(gradient)
