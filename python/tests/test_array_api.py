"""The array API standard, 2024.12, with array-api-strict as its reference."""

import ast
import inspect
import itertools
import operator
from pathlib import Path

import array_api_strict as strict
import numpy as np
import pytest

import tenfold as tn

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

strict.set_array_api_strict_flags(api_version="2024.12")
DTYPES = list(strict.__array_namespace_info__().dtypes())
# What is array-api-strict's own, or of a later standard.
OTHERS = {"ArrayAPIStrictFlags", "Device", "isin", "__version__"}
NAMES = [n for n in strict.__all__ if n not in OTHERS and "array_api_strict" not in n]
FUNCTIONS = {("", n): f for n in NAMES if inspect.isfunction(f := getattr(strict, n))}
for part in ("linalg", "fft"):
    FUNCTIONS |= {
        (part, n): getattr(getattr(strict, part), n) for n in getattr(strict, part).__all__
    }
ELEMENTWISE = {
    n: f for (_, n), f in FUNCTIONS.items() if f.__module__.endswith("_elementwise_functions")
}
UNARY = [n for n, f in ELEMENTWISE.items() if len(inspect.signature(f).parameters) == 1]
BINARY = [n for n, f in ELEMENTWISE.items() if len(inspect.signature(f).parameters) == 2]


def test_every_name_is_there():
    assert len(NAMES) > 150
    assert [name for name in NAMES if not hasattr(tn, name)] == []
    methods = {name for name in vars(type(strict.ones(1))) if name.endswith("__") or name[0] != "_"}
    python = {
        "__dict__",
        "__slots__",
        "__weakref__",
        "__annotations__",
        "__firstlineno__",
        "__static_attributes__",
        "__buffer__",
        "__release_buffer__",
    }
    assert [name for name in methods - python if not hasattr(tn.Tensor, name)] == []
    assert (
        tn.ones(1).__array_namespace__()
        is tn.ones(1).__array_namespace__(api_version="2024.12")
        is tn
    )
    with pytest.raises(ValueError, match=r"up to 2024\.12"):
        tn.ones(1).__array_namespace__(api_version="2099.12")


def parameters_in_stub(part, name):
    """Those that can be given by position, and the defaults of all."""
    # One that two modules share is described where it is defined.
    home = getattr(getattr(tn, part, tn), name).__module__.partition(".")[2] or "__init__"
    stub = ast.parse((Path(tn.__file__).parent / f"{home}.pyi").read_text())
    [found] = [node.args for node in stub.body if getattr(node, "name", None) == name]
    positional = [each.arg for each in found.posonlyargs + found.args]
    defaults = dict(zip(reversed(positional), reversed(found.defaults), strict=False))
    defaults |= zip((each.arg for each in found.kwonlyargs), found.kw_defaults, strict=True)
    return (
        positional,
        found.vararg,
        {key: ast.unparse(value) for key, value in defaults.items() if value},
    )


@pytest.mark.parametrize(("part", "name"), [key for key in FUNCTIONS if key[1][0] != "_"])
def test_a_function_takes_every_call_that_the_standard_allows(part, name):
    positional, variadic, defaults = parameters_in_stub(part, name)
    for place, wanted in enumerate(inspect.signature(FUNCTIONS[part, name]).parameters.values()):
        if wanted.kind == wanted.VAR_POSITIONAL:
            assert variadic
            continue
        own = wanted.name if wanted.kind == wanted.KEYWORD_ONLY else positional[place]
        assert own == wanted.name or wanted.kind == wanted.POSITIONAL_ONLY
        if wanted.default is None or isinstance(wanted.default, int | float | str | tuple):
            assert ast.literal_eval(defaults[own]) == wanted.default, own
        elif wanted.default is not wanted.empty:
            assert own in defaults


def samples(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        numbers = [0, 1, 2, 3, 7, 100, -1, -2, -7, limits.min, limits.max, limits.max // 2 + 1]
        return np.array([n for n in numbers if n >= limits.min], dtype)
    sizes = [0, 0.5, 1, 1.5, 2.5, 3, np.inf]
    reals = np.array([*sizes, *(-np.array(sizes)), np.nan], np.finfo(dtype).dtype)
    if dtype.kind == "f":
        return reals
    return np.stack(np.meshgrid(reals, reals), -1).reshape(-1).view(dtype)


def as_numpy(x):
    return np.from_dlpack(x)


def assert_same(found, expected, exact_zeros=False):
    if isinstance(expected, tuple | list):
        assert isinstance(found, tuple) == isinstance(expected, tuple)
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
        return
    found, expected = as_numpy(found), as_numpy(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(found, expected)
        return
    tolerance = 16 * np.finfo(expected.dtype).eps
    for part in (np.real, np.imag):
        scale = np.nan_to_num(np.abs(expected), posinf=0) * tolerance
        good = (part(found) == part(expected)) | (np.isnan(part(found)) & np.isnan(part(expected)))
        good |= np.abs(part(found) - part(expected)) <= scale
        if exact_zeros:
            good &= (part(expected) != 0) | (np.signbit(part(found)) == np.signbit(part(expected)))
        assert good.all(), (np.argwhere(~good)[0], found[~good][0], expected[~good][0])


def compare(function, *arrays, **options):
    """False if the standard does not define the call."""

    def run(xp):
        return function(xp, *(xp.asarray(x) if isinstance(x, np.ndarray) else x for x in arrays))

    try:
        expected = run(strict)
    except TypeError:
        return False
    assert_same(run(tn), expected, **options)
    return True


# The standard's special cases for these at complex infinities are in the harness, which knows the
# signs that are left open.
def is_plain(x):
    return np.isfinite(x) | (x.dtype.kind != "c")


@pytest.mark.parametrize("name", UNARY)
def test_a_function_of_one_operand_on_every_dtype_and_special_case(name):
    def apply(xp, x):
        return getattr(xp, name)(x)

    compared = 0
    for x in map(samples, DTYPES):
        is_complex = x.dtype.kind == "c"
        if name.startswith("is") or name in ("abs", "real", "imag", "conj", "round", "negative"):
            compared += compare(apply, x, exact_zeros=True)
        else:
            x = x[is_plain(x) & ((x != 0) | (name != "reciprocal") | (not is_complex))]
            compared += compare(apply, x, exact_zeros=not is_complex and name != "sign")
    assert compared > 0


def defined_pairs(name, first, second):
    """Every pair of samples, but for those whose result the standard leaves open."""
    a, b = (
        x.ravel()
        for x in np.meshgrid(
            samples(first)[:: 7 if "complex" in first else 1],
            samples(second)[:: 7 if "complex" in second else 1],
        )
    )
    kept = np.ones(a.shape, bool)
    if "c" in a.dtype.kind + b.dtype.kind and name in ("multiply", "divide", "pow"):
        kept = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    elif "shift" in name or (b.dtype.kind in "iu" and name == "pow"):
        kept = b >= 0
    return a[kept], b[kept]


@pytest.mark.parametrize("name", BINARY)
def test_a_function_of_two_operands_on_every_pair_of_dtypes_and_special_case(name):
    def apply(xp, a, b):
        return getattr(xp, name)(a, b)

    compared = 0
    for first, second in itertools.product(DTYPES, DTYPES):
        signed = "complex" not in first + second and name not in ("maximum", "minimum")
        compared += compare(apply, *defined_pairs(name, first, second), exact_zeros=signed)
    # array-api-strict lets a complex number through where it refuses a complex array.
    takes_complex = compare(apply, *[np.ones(1, complex)] * 2)
    for dtype, number in itertools.product(DTYPES, [True, 2, 1.5] + [2 - 1j] * takes_complex):
        x = samples(dtype)
        x = x[is_plain(x) & (x.real > 0)]
        compared += compare(apply, x, number) + compare(apply, number, x)
    assert compared > 2


OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}


@pytest.mark.parametrize(("name", "function"), OPERATORS.items())
def test_an_operator_also_reflected_and_in_place(name, function):
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    compared = 0
    for dtype in DTYPES:
        a, b = defined_pairs(function, dtype, dtype)
        compared += compare(lambda _, x, y: plain(x, y), a, b)
        compared += compare(lambda xp, x, y: in_place(xp.asarray(x, copy=True), y), a, b)
        compared += compare(lambda _, y: plain(3, y), b)
    assert compared >= 12


CALLS = """
xp.all(x, axis=0)
xp.any(x, axis=(0, 1), keepdims=True)
xp.count_nonzero(x, axis=1)
xp.count_nonzero(x)
xp.argmax(x, axis=1)
xp.argmin(x, keepdims=True)
xp.max(x, axis=-1)
xp.min(x)
xp.sum(x, axis=0)
xp.sum(x, dtype=x.dtype)
xp.prod(x, axis=1, keepdims=True)
xp.mean(x, axis=1)
xp.var(x)
xp.var(x, axis=1, correction=1)
xp.std(x, axis=0, keepdims=True)
xp.std(x[:0, :], axis=0)
xp.cumulative_sum(x, axis=0)
xp.cumulative_sum(x[0, :], include_initial=True, dtype=x.dtype)
xp.cumulative_prod(x, axis=-1, include_initial=True)
xp.cumulative_sum(x[:0, :], axis=0, include_initial=True)
xp.diff(x)
xp.diff(x, axis=0, n=2, prepend=x[:1, :], append=x)
xp.diff(x, n=9)
xp.sort(x)
xp.sort(x, axis=0, descending=True)
xp.argsort(x, axis=0)
xp.argsort(x, descending=True, stable=True)
xp.searchsorted(xp.sort(x[0, :]), x)
xp.searchsorted(x[0, :], x, side="right", sorter=xp.argsort(x[0, :]))
xp.nonzero(x)
xp.where(x == x[0, 1], x, x[0, :])
xp.where(x == x[0, 1], x, 1)
xp.clip(x, 1, 2)
xp.clip(x, max=x[0, :])
xp.unique_all(x)
xp.unique_counts(x)
xp.unique_inverse(x)
xp.unique_values(x[:1, :1])
xp.broadcast_arrays(x, x[:1, :])
xp.broadcast_to(x, (2, 3, 4))
xp.concat([x, x], axis=None)
xp.stack((x, x), axis=-1)
xp.expand_dims(x, axis=-1)
xp.flip(x, axis=1)
xp.moveaxis(x, 0, -1)
xp.permute_dims(x, (1, 0))
xp.squeeze(x[:1, :], axis=0)
xp.repeat(x, 2)
xp.repeat(x, xp.asarray([2, 0, 1]), axis=0)
xp.repeat(x, xp.asarray([2]), axis=1)
xp.reshape(x, (2, -1), copy=True)
xp.roll(x, (1, -2), axis=(0, 1))
xp.tile(x, (2, 1, 3))
xp.tile(x, (2,))
xp.unstack(x, axis=1)
xp.meshgrid(x[0, :], x[:, 0], x[:2, 0])
xp.meshgrid(x[0, :], x[:, 0], indexing="ij")
xp.tril(x, k=1)
xp.triu(x, k=-1)
xp.take(x, xp.asarray([3, 0], dtype=xp.uint8), axis=1)
xp.take_along_axis(x, xp.asarray([[1], [0], [3]], dtype=xp.int16), axis=1)
xp.matmul(x, x.T)
x.mT @ x
xp.tensordot(x, x, axes=2)
xp.matrix_transpose(x)
xp.vecdot(x, x[0, :])
x[1, ::-2]
x[..., None, 0]
x[x == x[0, 1]]
x[xp.asarray([0, 2]), xp.asarray([1, 1])]
-x
+x
~x
abs(x)
xp.zeros_like(x)
xp.ones_like(x)
xp.full_like(x, True)
xp.full((2,), False, dtype=x.dtype)
xp.eye(2, 3, k=1, dtype=x.dtype)
xp.astype(x, xp.complex128)
xp.astype(x, xp.bool)
xp.astype(x, x.dtype, copy=False)
xp.from_dlpack(x, copy=True)
x.to_device(x.device)
xp.empty((0, 2), dtype=x.dtype)
xp.empty_like(x[:0, :])
xp.arange(1, 9, 3)
xp.linspace(0, 1, 5, endpoint=False)
"""


@pytest.mark.parametrize("text", CALLS.strip().splitlines())
def test_a_call_on_every_dtype(text):
    values = np.array([[2, 0, 3, 1], [1, 1, 0, 5], [3, 2, 2, 0]])
    function = eval(f"lambda xp, x: {text}")
    inputs = [
        (values + 1j * (values == 2) if "complex" in name else values).astype(name)
        for name in DTYPES
    ]
    assert sum(compare(function, x) for x in inputs) > 0


def test_the_rules_for_dtypes():
    kinds = [
        "bool",
        "signed integer",
        "unsigned integer",
        "integral",
        "real floating",
        "complex floating",
        "numeric",
        ("bool", "integral"),
    ]
    for name in DTYPES:
        own, theirs = getattr(tn, name), getattr(strict, name)
        for kind in kinds:
            assert tn.isdtype(own, kind) == strict.isdtype(theirs, kind)
        for other in DTYPES:
            assert tn.result_type(own, other) == np.result_type(name, other)
            assert tn.can_cast(own, other) or not strict.can_cast(theirs, getattr(strict, other))
            assert tn.can_cast(own, other) == np.can_cast(name, other)
        if name != "bool":
            ask = "iinfo" if "int" in name else "finfo"
            found, expected = getattr(tn, ask)(tn.ones(1, own)), vars(getattr(strict, ask)(theirs))
            assert getattr(strict, found.dtype.name) == expected.pop("dtype")
            assert {key: getattr(found, key) for key in expected} == expected


def test_the_library_describes_itself():
    own, theirs = tn.__array_namespace_info__(), strict.__array_namespace_info__()
    assert own.capabilities() == theirs.capabilities()
    assert own.default_device() in own.devices()
    assert {
        kind: getattr(strict, dtype.name) for kind, dtype in own.default_dtypes().items()
    } == theirs.default_dtypes()
    assert set(own.dtypes(kind=("bool", "real floating"))) == {"bool", "float32", "float64"}
    assert set(own.dtypes()) == set(DTYPES)


def test_copy_false_is_honoured():
    x = tn.ones((2, 3))
    assert tn.astype(x, tn.float64, copy=False) is x
    assert tn.reshape(x, (6,), copy=False).shape == (6,)
    with pytest.raises(ValueError, match="need a copy"):
        tn.reshape(x.T, (6,), copy=False)


def test_opt_einsum_contracts_and_differentiates_tensors():
    import opt_einsum

    arrays = [
        np.random.default_rng(0).normal(size=shape) for shape in [(2, 3), (3, 4, 5), (5, 4), (2,)]
    ]
    tensors = [tn.asarray(x) for x in arrays]
    found = opt_einsum.contract("ab,bcd,ec,a->ed", *tensors[:3], tensors[3])
    assert isinstance(found, tn.Tensor)
    np.testing.assert_allclose(found, np.einsum("ab,bcd,ec,a->ed", *arrays), rtol=1e-12)
    gradient = tn.jit(tn.grad(lambda v: opt_einsum.contract("ab,bcd,dc,a->", *tensors[:3], v)))
    np.testing.assert_allclose(
        gradient(tensors[3]), np.einsum("ab,bcd,dc->a", *arrays[:3]), rtol=1e-12
    )


def test_scipy_computes_with_tensors_in_its_array_api_mode(run_program, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    printed = run_program("""
        import numpy as np
        from scipy import differentiate, fft, integrate, special, stats
        from scipy.cluster import vq
        from scipy.spatial.transform import Rotation

        data = np.random.default_rng(0).uniform(0.5, 2, (4, 9))
        for function in [
            lambda x: special.logsumexp(x, axis=1),
            lambda x: special.softmax(x, axis=0),
            lambda x: stats.zscore(x, axis=1),
            lambda x: stats.skew(x, axis=1),
            lambda x: stats.gmean(x),
            lambda x: stats.entropy(x, axis=1),
            lambda x: stats.ttest_ind(x[0, :], x[1, :]).pvalue,
            lambda x: integrate.trapezoid(x),
            lambda x: integrate.cumulative_simpson(x),
            lambda x: differentiate.derivative(lambda t: t**3, x).df,
            lambda x: fft.rfft(x),
            lambda x: vq.whiten(x),
            lambda x: Rotation.from_rotvec(x[:, :3]).as_matrix(),
        ]:
            found = function(tn.asarray(data))
            np.testing.assert_allclose(found, function(data), rtol=1e-9, atol=1e-13)
            print(type(found).__name__)
    """)
    assert printed.split() == ["Tensor"] * 13
