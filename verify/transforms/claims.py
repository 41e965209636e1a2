"""What is claimed of the transforms: pairs of routes that must agree, grouped into checks.

A claim is Python text, so that the script of a failure is what was run. In it `p` is the Point of
the program, and `p.plain` that of the program with its control flow unrolled in Python.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import combinations

from verify.dtypes import FLOAT32, FLOAT64
from verify.generation.choices import Choices
from verify.program import Program, Step, Value, every_step
from verify.transforms.batching import BATCH, Level

# Up to this many arguments, every subset is tried. With more, as many subsets are drawn.
EVERY_SUBSET = 4

# A whole Jacobian is computed only if arguments and results have no more elements than this.
JACOBIAN_SIDE = 150


class Kind(Enum):
    ROUNDED = auto()
    """The two agree to rounding."""
    ADJOINT = auto()
    """As ROUNDED, but one runs forward where the other runs in reverse."""
    SUMMED = auto()
    """As ADJOINT, once each has been summed."""
    ESTIMATED = auto()
    """The second is no route, but names an oracle, which has errors of its own."""
    BOUNDED = auto()
    """They have the same bits, or else the first is within the bounds of the reference."""


@dataclass(frozen=True)
class Claim:
    got: str
    expected: str
    kind: Kind = Kind.ROUNDED
    forward: bool = False
    reverse: bool = False
    """The modes in which the first route differentiates the program."""
    levels: tuple[Level, ...] = ()
    """For a BOUNDED claim, how the reference is to be mapped."""


def _is_open_ended(step: Step) -> bool:
    is_counted = step.op == "fori_loop" and isinstance(step.call.arguments[1], Value)
    return is_counted or step.op == "while_loop"


def is_possible(claim: Claim, program: Program) -> bool:
    steps = list(every_step(program.steps))
    if claim.forward and any(step.op == "custom_vjp" for step in steps):
        return False
    return not (claim.reverse and any(map(_is_open_ended, steps)))


def _forward(got: str, expected: str, kind: Kind = Kind.ROUNDED) -> Claim:
    return Claim(got, expected, kind, forward=True)


def _reverse(got: str, expected: str, kind: Kind = Kind.ROUNDED) -> Claim:
    return Claim(got, expected, kind, reverse=True)


def _both(got: str, expected: str, kind: Kind = Kind.ADJOINT) -> Claim:
    return Claim(got, expected, kind, forward=True, reverse=True)


def free_positions(program: Program) -> list[int]:
    return [k for k, each in enumerate(program.arguments) if each.value.dtype.kind in "fc"]


def inexact_outputs(program: Program) -> list[Value]:
    return [y for y in program.outputs if y.dtype.kind in "fc"]


def _subsets(choices: Choices, positions: Sequence[int]) -> list[tuple[int, ...]]:
    """None is empty, and the last is the whole."""
    if len(positions) <= EVERY_SUBSET:
        return [s for size in range(len(positions)) for s in combinations(positions, size + 1)]
    drawn = [tuple(sorted(choices.some_of(positions, 1))) for _ in range(2**EVERY_SUBSET // 2)]
    return [*dict.fromkeys([*((k,) for k in positions), *drawn]), tuple(positions)]


def _level(
    program: Program, choices: Choices, mapped: Sequence[int] = (), size: int = BATCH
) -> Level:
    ranks = [each.value.ndim for each in program.arguments]
    mapped = mapped or choices.some_of(range(len(ranks)), at_least=1)
    axes = [choices.axis(rank + 1) if k in mapped else None for k, rank in enumerate(ranks)]
    return Level(size, (*axes, *[None] * len(program.parameters)), choices.one_of([0, 0, -1, 1]))


def _has_small_real_jacobian(program: Program) -> bool:
    values = [*(each.value for each in program.arguments), *inexact_outputs(program)]
    # The two modes give a Jacobian of mixed widths different dtypes.
    dtypes = {x.dtype for x in values if x.dtype.kind in "fc"}
    return dtypes in ({FLOAT32}, {FLOAT64}) and sum(x.size for x in values) <= JACOBIAN_SIDE


GRADIENT = "routes.grad_by_vjp(p.plain)"
TANGENT = "routes.jvp(p.plain)"
HESSIAN = "routes.reverse_over_reverse(p.plain)"


def _jvp(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _forward("routes.jvp(p)", "first difference", Kind.ESTIMATED)
    yield _forward("routes.jvp(p)", TANGENT)
    yield _forward("routes.results_of_jvp(p)", "routes.results(p.plain)")


def _vjp(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _reverse("routes.vjp_terms(p)", "routes.jvp_terms(p.plain)", Kind.SUMMED)
    yield _reverse("routes.results_of_vjp(p)", "routes.results(p.plain)")
    if _has_small_real_jacobian(program):
        yield _reverse("routes.jacrev(p)", "routes.jacfwd(p.plain)", Kind.ADJOINT)


def _tape(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _reverse("routes.grad(p)", GRADIENT)
    yield _reverse("routes.loss_and_grad(p)", "routes.loss_and_grad_by_vjp(p.plain)")
    yield _reverse("routes.tape(p)", GRADIENT)


def _some_inputs(program: Program, choices: Choices) -> Iterator[Claim]:
    for free in _subsets(choices, free_positions(program)):
        some = ", ".join(map(str, free))
        yield _forward(f"routes.jvp(p.only({some}))", f"routes.jvp_with_zeros(p.plain, {some})")
        route = choices.one_of(["grad", "tape"])
        yield _reverse(f"routes.{route}(p.only({some}))", f"routes.grad_by_vjp(p.plain, {some})")
    count = len(inexact_outputs(program))
    for k in choices.shuffled(range(count))[:EVERY_SUBSET] * (count > 1):
        yield _reverse(f"routes.vjp_of_one_result(p, {k})", f"routes.vjp_with_zeros(p.plain, {k})")


def _second_order(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _forward("routes.jvp_of_jvp(p)", "second difference", Kind.ESTIMATED)
    yield _reverse(
        "routes.hessian_terms(p)", "routes.forward_over_forward_terms(p.plain)", Kind.SUMMED
    )
    yield _reverse("routes.reverse_over_reverse(p)", "difference of gradients", Kind.ESTIMATED)
    yield _reverse("routes.tape_over_tape(p)", HESSIAN)
    # Forward mode meets only the rules of a custom_vjp here, and not the function itself.
    yield _reverse("routes.forward_over_reverse(p)", HESSIAN, Kind.ADJOINT)
    yield _reverse("routes.hvp(p)", HESSIAN, Kind.ADJOINT)
    yield _both("routes.reverse_over_forward(p)", HESSIAN)
    if _has_small_real_jacobian(program):
        yield _reverse("routes.hessian(p)", HESSIAN, Kind.ADJOINT)


def _compiled_derivatives(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _reverse("routes.jit(routes.grad, p)", GRADIENT)
    yield _reverse("routes.grad(p.jitted)", GRADIENT)
    yield _reverse("routes.tape(p.jitted)", GRADIENT)
    route = choices.one_of(["routes.jvp(p.jitted)", "routes.jit(routes.jvp, p)"])
    yield _forward(route, TANGENT)


def _compiled_compositions(program: Program, choices: Choices) -> Iterator[Claim]:
    """One of many, since each compiles kernels of its own."""
    some = ", ".join(map(str, sorted(choices.some_of(free_positions(program), 1))))
    second = choices.one_of(["reverse_over_reverse", "forward_over_reverse"])
    level = _level(program, choices)
    gradients = f"batching.looped(routes.as_function(routes.grad, p.plain), {level})"
    claims = [
        _reverse(f"routes.jit(routes.{second}, p)", HESSIAN, Kind.ADJOINT),
        _reverse(f"routes.{second}(p.jitted)", HESSIAN, Kind.ADJOINT),
        _reverse("routes.tape_over_tape(p.jitted)", HESSIAN),
        _both("routes.reverse_over_forward(p.jitted)", HESSIAN),
        _forward("routes.jit(routes.jvp_of_jvp, p)", "routes.jvp_of_jvp(p.plain)"),
        _reverse(f"routes.grad(p.jitted.only({some}))", f"routes.grad_by_vjp(p.plain, {some})"),
        _forward(f"routes.jvp(p.jitted.only({some}))", f"routes.jvp_with_zeros(p.plain, {some})"),
        _reverse(
            f"routes.values(batching.vmapped(routes.as_function(routes.grad, p), {level}).jitted)",
            f"routes.values({gradients})",
        ),
        _reverse(
            f"routes.grad(batching.vmapped(p.jitted, {level}))",
            f"routes.grad(batching.looped(p.plain, {level}))",
        ),
    ]
    yield from [claim for claim in choices.shuffled(claims) if is_possible(claim, program)][:1]


def _mapped(*levels: Level, inner: str = "p", outer: str = "") -> Claim:
    spelt = ", ".join(map(str, levels))
    got = f"routes.values(batching.vmapped({inner}, {spelt}){outer})"
    return Claim(
        got, f"routes.values(batching.looped(p.plain, {spelt}))", Kind.BOUNDED, levels=levels
    )


def _vmap(program: Program, choices: Choices) -> Iterator[Claim]:
    for mapped in _subsets(choices, range(len(program.arguments))):
        yield _mapped(_level(program, choices, mapped))
    for size in (0, 1):
        yield _mapped(_level(program, choices, size=size))
    for _ in range(2):
        yield _mapped(_level(program, choices, size=2), _level(program, choices))


def _compiled_vmap(program: Program, choices: Choices) -> Iterator[Claim]:
    levels = [_level(program, choices, size=choices.weighted({BATCH: 10, 9: 3, 1: 1, 0: 1}))]
    levels += [_level(program, choices, size=2)] if choices.chance(20) else []
    yield (
        _mapped(*levels, outer=".jitted")
        if choices.chance(50)
        else _mapped(*levels, inner="p.jitted")
    )


def _vmap_with_derivatives(program: Program, choices: Choices) -> Iterator[Claim]:
    for route, claim in (("grad", _reverse), ("jvp", _forward)):
        level = _level(program, choices)
        inside = f"routes.as_function(routes.{route}, {{}}), {level}"
        yield claim(
            f"routes.values(batching.vmapped({inside.format('p')}))",
            f"routes.values(batching.looped({inside.format('p.plain')}))",
        )
    for route, claim in (("grad", _reverse), ("tape", _reverse), ("jvp", _forward)):
        level = _level(program, choices)
        yield claim(
            f"routes.{route}(batching.vmapped(p, {level}))",
            f"routes.{route}(batching.looped(p.plain, {level}))",
        )


def _jax(program: Program, choices: Choices) -> Iterator[Claim]:
    yield _forward("routes.jvp(p)", "JAX's jvp", Kind.ESTIMATED)
    yield _reverse("routes.vjp(p)", "JAX's vjp", Kind.ESTIMATED)
    yield _reverse("routes.forward_over_reverse(p)", "JAX's hvp", Kind.ESTIMATED)


@dataclass(frozen=True)
class Check:
    name: str
    claims: Callable[[Program, Choices], Iterator[Claim]]
    differentiates: bool = True
    maps: bool = False

    def applies_to(self, program: Program) -> bool:
        if self.differentiates:
            return bool(free_positions(program) and inexact_outputs(program))
        return bool(program.arguments)


JVP = Check("jvp", _jvp)
VJP = Check("vjp", _vjp)
TAPE = Check("tape", _tape)
SUBSETS = Check("subsets", _some_inputs)
SECOND_ORDER = Check("second", _second_order)
VMAP = Check("vmap", _vmap, differentiates=False, maps=True)
VMAP_WITH_GRAD = Check("vmap+grad", _vmap_with_derivatives, maps=True)
COMPILED_GRAD = Check("jit+grad", _compiled_derivatives)
COMPILED_VMAP = Check("jit+vmap", _compiled_vmap, differentiates=False, maps=True)
COMPILED_MIXTURES = Check("jit+more", _compiled_compositions, maps=True)
JAX = Check("JAX", _jax)

EAGER_CHECKS = (JVP, VJP, TAPE, SUBSETS, SECOND_ORDER, VMAP, VMAP_WITH_GRAD)
COMPILED_CHECKS = (COMPILED_GRAD, COMPILED_VMAP, COMPILED_MIXTURES)
