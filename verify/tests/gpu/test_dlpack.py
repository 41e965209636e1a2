"""DLPack to and from a GPU, and its rules for streams."""

import enum

import numpy as np
import pytest

import tenfold as tn
from verify.tests.gpu.foreign import CUDA, CUDA_HOST, CUDA_MANAGED, ForeignStream, Producer, opened
from verify.tests.gpu.mirrored import GPU

VALUES = np.array([1.0, 2.0, 3.0, 4.0])
DOUBLED = [2, 4, 6, 8]
READ_ONLY, IS_COPIED = 1, 2


@pytest.fixture
def stream():
    with ForeignStream() as foreign:
        yield foreign


def doubled():
    """Its kernel has only been queued."""
    return tn.asarray(VALUES, device=GPU) * 2


def address_of(x):
    capsule = x.__dlpack__(max_version=(1, 0), stream=-1)
    return opened(capsule).tensor.data


def test_an_export_shares_the_memory_as_read_only():
    x = doubled()
    capsule = x[1::2].__dlpack__(max_version=(1, 0))
    managed = opened(capsule)
    assert x.__dlpack_device__() == tuple(managed.tensor.device) == (CUDA, 0)
    assert managed.flags == READ_ONLY
    assert (managed.tensor.data, managed.tensor.strides[0]) == (address_of(x) + 8, 2)


@pytest.mark.parametrize("named", ["its own", None, 1, 2])
def test_the_consumers_stream_waits_for_an_export(stream, named):
    handle = stream.cuda_stream if named == "its own" else named
    capsule = doubled().__dlpack__(stream=handle, max_version=(1, 0))
    assert stream.read(opened(capsule).tensor.data, 4, handle or 1) == DOUBLED


@pytest.mark.parametrize("handle", [0, -2])
def test_a_stream_that_the_standard_forbids_is_refused(handle):
    with pytest.raises(BufferError, match="stream"):
        doubled().__dlpack__(stream=handle)


def test_an_exported_buffer_is_not_updated_in_place(stream):
    x = doubled()
    address = address_of(x)
    twin = x[:]
    x += 1
    tn.run_before(stream)
    assert (stream.read(address, 4), twin.tolist()) == (DOUBLED, DOUBLED)


def test_an_export_is_copied_or_moved_when_asked(stream):
    x = doubled()
    capsule = x.__dlpack__(stream=stream.cuda_stream, max_version=(1, 0), copy=True)
    assert opened(capsule).tensor.data != address_of(x)
    assert opened(capsule).flags == IS_COPIED
    assert stream.read(opened(capsule).tensor.data, 4) == DOUBLED

    assert np.from_dlpack(x, device="cpu").tolist() == DOUBLED
    with pytest.raises(BufferError, match="needs a copy"):
        np.from_dlpack(x, device="cpu", copy=False)
    options = {"stream": stream.cuda_stream, "max_version": (1, 0), "dl_device": (CUDA, 0)}
    capsule = tn.asarray(VALUES).__dlpack__(**options)
    assert opened(capsule).flags == IS_COPIED
    assert stream.read(opened(capsule).tensor.data, 4) == VALUES.tolist()


# PyTorch and JAX name a device's type by a member of an enumeration.
@pytest.mark.parametrize("device_type", [enum.IntEnum("Type", {"CUDA": CUDA}).CUDA, CUDA_MANAGED])
def test_an_import_waits_for_the_producer_and_copies(stream, device_type):
    producer = Producer(stream, VALUES, device_type=device_type)
    x = tn.from_dlpack(producer)
    assert producer.streams_given == [tn.current_stream(GPU).handle]
    assert len(producer.releases) == 1
    stream.write(producer.address, -VALUES)
    stream.read(producer.address, 4)
    assert (x.device, x.tolist()) == (GPU, VALUES.tolist())


@pytest.mark.parametrize("handle", [0, 1, 2])
def test_under_a_default_stream_the_producer_is_given_the_legacy_one(stream, handle):
    producer = Producer(stream, VALUES)
    with tn.StreamScope(handle):
        x = tn.from_dlpack(producer)
    assert (producer.streams_given, x.tolist()) == ([1], VALUES.tolist())


def test_borrowed_memory_goes_back_only_when_queued_work_has_read_it(stream):
    producer = Producer(stream, VALUES)
    x = tn.from_dlpack(producer, copy=False)
    assert address_of(x) == producer.address
    y = x * 2
    assert not producer.releases
    del x
    assert len(producer.releases) == 1
    stream.write(producer.address, -VALUES)
    stream.read(producer.address, 4)
    assert y.tolist() == DOUBLED


def test_an_import_goes_to_the_device_that_is_asked_for(stream):
    assert np.asarray(tn.from_dlpack(Producer(stream, VALUES), device="cpu")).tolist() == [*VALUES]
    pinned = tn.from_dlpack(Producer(stream, VALUES, device_type=CUDA_HOST))
    assert (pinned.device, pinned.tolist()) == ("cpu", VALUES.tolist())
    source = VALUES.copy()
    uploaded = tn.from_dlpack(source, device=GPU)
    source[:] = 0
    assert (uploaded.device, uploaded.tolist()) == (GPU, VALUES.tolist())


def test_complex_numbers_aligned_as_their_parts_are_copied_but_not_borrowed(stream):
    values = VALUES * (1 + 2j)
    assert tn.from_dlpack(Producer(stream, values, offset=8)).tolist() == values.tolist()
    with pytest.raises(tn.ArgumentError, match="multiple of 16 bytes"):
        tn.from_dlpack(Producer(stream, values, offset=8), copy=False)


def test_what_cannot_be_imported_is_refused(stream):
    with pytest.raises(tn.ArgumentError, match="multiple of 8 bytes"):
        tn.from_dlpack(Producer(stream, VALUES, offset=4))
    with pytest.raises(tn.DTypeError, match="no dtype"):
        tn.from_dlpack(Producer(stream, VALUES.astype(np.longdouble)))
    mistaken = Producer(stream, VALUES)
    mistaken.managed.tensor.data = VALUES.ctypes.data
    with pytest.raises(tn.DeviceError, match="not in the memory"):
        tn.from_dlpack(mistaken)


def test_tensors_pass_to_and_from_pytorch_on_its_stream():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.arange(1 << 22, device="cuda", dtype=torch.float64) * 2
        ours = tn.from_dlpack(theirs, copy=False) + 1
        assert torch.equal(torch.from_dlpack(ours), theirs + 1)
        with tn.StreamScope(torch.cuda.current_stream()):
            assert tn.max(tn.asarray(theirs[::2])).item() == (1 << 23) - 4
