"""The ways to compute a derivative. Each gives a list of tensors.

With J the Jacobian, H the Hessian of the point's loss, u and v its tangents of use 0 and 1, and w
its cotangents, each says what it computes. A route with "terms" gives the terms of a real inner
product, so that their sizes can set the tolerance of their sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from verify.devices import fetch
from verify.program import leaves
from verify.transforms.point import Point

Route = Callable[[Point], list[Any]]


def _terms(p: Point, left: Sequence[Any], right: Sequence[Any]) -> list[Any]:
    return [p.tn.real(p.tn.conj(a) * b) for a, b in zip(left, right, strict=True)]


def _inner(p: Point, left: Sequence[Any], right: Sequence[Any]) -> Any:
    first, *rest = map(p.tn.sum, _terms(p, left, right))
    return sum(rest, first)


def as_function(route: Route, p: Point) -> Point:
    """The point of the function that gives what the route does."""
    return replace(p, function=lambda *arguments: route(p.at(arguments)), ignored={})


def values(p: Point) -> list[Any]:
    return list(p.function(*p.arguments))


def jit(route: Route, p: Point) -> list[Any]:
    """The route, compiled as a whole."""
    return values(as_function(route, p).jitted)


def results(p: Point) -> list[Any]:
    return p.results(*p.primals)


def results_of_jvp(p: Point) -> list[Any]:
    return list(p.tn.jvp(p.results, p.primals, p.tangents())[0])


def results_of_vjp(p: Point) -> list[Any]:
    return list(p.tn.vjp(p.results, *p.primals)[0])


def jvp(p: Point, use: int = 0) -> list[Any]:
    """J u."""
    return list(p.tn.jvp(p.results, p.primals, p.tangents(use))[1])


def jvp_with_zeros(p: Point, *free: int) -> list[Any]:
    """J u, where u is zero for all arguments but these."""
    pairs = zip(p.argnums, p.tangents(), strict=True)
    tangents = tuple(u if k in free else p.tn.zeros_like(u) for k, u in pairs)
    return list(p.tn.jvp(p.results, p.primals, tangents)[1])


def jvp_terms(p: Point) -> list[Any]:
    """Re <w, J u>."""
    return p.projections(jvp(p))


def vjp(p: Point) -> list[Any]:
    """Jᴴ w, from a pullback that has been used before."""
    found, pullback = p.tn.vjp(p.results, *p.primals)
    pullback(p.cotangents(found, use=3))
    return list(pullback(p.cotangents(found)))


def vjp_terms(p: Point) -> list[Any]:
    """Re <Jᴴ w, u>."""
    return _terms(p, vjp(p), p.tangents())


def vjp_of_one_result(p: Point, position: int) -> list[Any]:
    """Jᴴ w, where the other results are not read."""
    _, pullback = p.tn.vjp(lambda *primals: p.results(*primals)[position], *p.primals)
    return list(pullback(p.cotangents(results(p))[position]))


def vjp_with_zeros(p: Point, position: int) -> list[Any]:
    """The same, where the other results have cotangents of zero."""
    found, pullback = p.tn.vjp(p.results, *p.primals)
    cotangents = enumerate(p.cotangents(found))
    return list(pullback([w if k == position else p.tn.zeros_like(w) for k, w in cotangents]))


def _jacobian_product(p: Point, jacobian: Any, function: Any, use: int = 0) -> list[Any]:
    blocks = jacobian(function, tuple(range(len(p.primals))))(*p.primals)
    tangents = p.tangents(use)
    return [
        sum(
            p.tn.sum(block * u, axis=tuple(range(-u.ndim, 0)))
            for block, u in zip(row, tangents, strict=True)
        )
        for row in blocks
    ]


def jacfwd(p: Point) -> list[Any]:
    """J u, from the whole of J."""
    return _jacobian_product(p, p.tn.jacfwd, p.results)


def jacrev(p: Point) -> list[Any]:
    """J u, from the whole of J."""
    return _jacobian_product(p, p.tn.jacrev, p.results)


def _gradient_of(p: Point, scalar: Callable[..., Any]) -> list[Any]:
    return list(p.tn.grad(scalar, tuple(range(len(p.primals))))(*p.primals))


def grad(p: Point) -> list[Any]:
    """The gradient of the loss."""
    return _gradient_of(p, p.loss)


def loss_and_grad(p: Point) -> list[Any]:
    """The loss, its gradient and the results, which are passed through as auxiliary."""

    def both(*primals: Any) -> Any:
        return p.loss(*primals), p.results(*primals)

    function = p.tn.value_and_grad(both, tuple(range(len(p.primals))), has_aux=True)
    (loss, auxiliary), gradients = function(*p.primals)
    return [loss, *gradients, *auxiliary]


def loss_and_grad_by_vjp(p: Point) -> list[Any]:
    return [p.loss(*p.primals), *grad_by_vjp(p), *results(p)]


def grad_by_vjp(p: Point, *wanted: int) -> list[Any]:
    """The same, with the loss differentiated by hand; of it, the parts for these arguments."""
    found, pullback = p.tn.vjp(p.results, *p.primals)
    pairs = zip(p.cotangents(found), p.projections(found), strict=True)
    gradients = zip(p.argnums, pullback([w * (1 + z) for w, z in pairs]), strict=True)
    return [gradient for k, gradient in gradients if k in wanted or not wanted]


def _watched(p: Point) -> list[Any]:
    return [p.tn.asarray(fetch(x)).requires_grad_() for x in p.primals]


def _backward(p: Point, watched: Sequence[Any], loss: Any, **options: bool) -> list[Any]:
    if loss.requires_grad:
        loss.backward(**options)
    gradients = [p.tn.zeros_like(x) if x.grad is None else x.grad for x in watched]
    for x in watched:
        x.grad = None
    return gradients


def tape(p: Point) -> list[Any]:
    """The gradient of the loss."""
    watched = _watched(p)
    return _backward(p, watched, p.loss(*watched))


def jvp_of_jvp(p: Point) -> list[Any]:
    """The second derivative of the results along u."""
    return jvp(as_function(jvp, p))


def forward_over_forward_terms(p: Point) -> list[Any]:
    """Re <H v, u>."""

    def slope(*primals: Any) -> Any:
        return p.tn.jvp(p.loss, primals, p.tangents())[1]

    return [p.tn.jvp(slope, p.primals, p.tangents(1))[1]]


def hessian_terms(p: Point) -> list[Any]:
    """Re <H v, u>."""
    return _terms(p, reverse_over_reverse(p), p.tangents())


def forward_over_reverse(p: Point) -> list[Any]:
    """H v."""
    return jvp(as_function(grad, p), use=1)


def hessian(p: Point) -> list[Any]:
    """H v, from the whole of H."""
    return _jacobian_product(p, p.tn.hessian, p.loss, use=1)


def hvp(p: Point) -> list[Any]:
    """H v."""
    return leaves(p.tn.hvp(p.loss, p.primals, p.tangents(1)))


def reverse_over_reverse(p: Point) -> list[Any]:
    """H v."""
    return _gradient_of(p, lambda *primals: _inner(p, grad(p.moved(primals)), p.tangents(1)))


def reverse_over_forward(p: Point) -> list[Any]:
    """H v."""
    return _gradient_of(p, lambda *primals: p.tn.jvp(p.loss, primals, p.tangents(1))[1])


def tape_over_tape(p: Point) -> list[Any]:
    """H v."""
    watched = _watched(p)
    gradients = _backward(p, watched, p.loss(*watched), create_graph=True)
    return _backward(p, watched, _inner(p, gradients, p.tangents(1)))
