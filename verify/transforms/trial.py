"""Puts one program to the claims of some checks."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from verify import source
from verify.check import CONTRACTIONS, Complaint, Failure, Witness, bound_assertion, no_witness
from verify.devices import fetch, misplaced
from verify.dtypes import FLOAT64, Array
from verify.generation.choices import Choices
from verify.program import Input, Program, every_step
from verify.reference.bounds import Bounds, allows, is_undecided, point, same_bits
from verify.reference.rounding import widen
from verify.replay import Intervals, UndecidedError
from verify.transforms import agreement, batching, differences, routes
from verify.transforms.agreement import Conditioning, Count, Disagreement
from verify.transforms.chaos import is_chaotic
from verify.transforms.claims import Check, Claim, Kind, free_positions, is_possible
from verify.transforms.differences import Derivatives, Estimate
from verify.transforms.noise import noisy_function
from verify.transforms.point import Point, direction

_IMPORTS = """from verify.transforms import batching, routes
from verify.transforms.batching import Level
from verify.transforms.point import Point"""


def _batch(each: Input) -> str:
    shape = (batching.BATCH, *each.value.shape)
    return (
        each.fill(shape)
        if each.fill
        else f"np.broadcast_to({source.fetched(each.value.name)}, {shape})"
    )


def _sum(arrays: Sequence[Array]) -> list[Array]:
    return [np.asarray(sum(np.sum(widen(array)) for array in arrays))]


@dataclass
class _MisplacedError(Exception):
    complaint: Complaint


class Trial:
    def __init__(
        self, program: Program, library: Any, seed: int, witness: Witness = no_witness
    ) -> None:
        self.program, self.library, self.seed, self.witness = program, library, seed, witness
        self._text = ""
        self.scope: dict[str, Any] = {}
        self._found: dict[str, list[Array]] = {}
        steps = list(every_step(program.steps))
        self._ops = {step.op for step in steps}
        values = [x.value for x in program.inputs] + [y for step in steps for y in step.results]
        dtypes = {x.dtype for x in values if x.dtype.kind in "fc"} | {FLOAT64}
        self._epsilon = max(float(np.finfo(dtype).eps) for dtype in dtypes)

    def run(self, check: Check) -> Count | Failure:
        choices = Choices(random.Random(f"{self.seed} {check.name}").randrange)
        count = Count()
        with np.errstate(all="ignore"):
            setting = self._setting(check)
            self.scope = {**source.NAMESPACE, "tn": self.library}
            self._text = f"{source.definition(self.program)}\n{setting}"
            exec(self._text, self.scope)
            for claim in check.claims(self.program, choices):
                outcome = self._judge(claim) if is_possible(claim, self.program) else Count()
                if isinstance(outcome, Complaint):
                    complaint = Complaint(outcome.summary, f"{setting}\n{outcome.assertion}")
                    retry = partial(self._retry, check)
                    return Failure(self.program, check.name, complaint, self.library, retry)
                count += outcome
        return count

    def _retry(self, check: Check, program: Program) -> Failure | None:
        trial = Trial(program, self.library, self.seed, self.witness)
        outcome = trial.run(check) if check.applies_to(program) else None
        return outcome if isinstance(outcome, Failure) else None

    @cached_property
    def _reference(self) -> Derivatives | None:
        primals = {k: self.program.arguments[k].value for k in free_positions(self.program)}
        tangents = {
            x: direction(x.dtype.name, x.shape, self.seed, 0, k) for k, x in primals.items()
        }
        try:
            return differences.derivatives(self.program, tangents)
        except UndecidedError:
            return None

    @property
    def _is_smooth(self) -> bool:
        return self._reference is not None and self._reference.is_smooth

    @property
    def _reads_only_smooth_results(self) -> bool:
        """Rough results are read in one trial of four, to compare the routes at ties too."""
        return self._is_smooth or (self._reference is not None and self.seed % 4 != 0)

    def _setting(self, check: Check) -> str:
        """Python that makes the point `p`."""
        options = [f"seed={self.seed}"]
        if check.differentiates and self._reference and self._reads_only_smooth_results:
            rough = (np.flatnonzero(np.isinf(y.error)).tolist() for y in self._reference.first)
            ignored = {k: positions for k, positions in enumerate(rough) if positions}
            options += [f"ignored={ignored}"] * bool(ignored)
        if check.maps:
            options.append(f"batches=[{', '.join(map(_batch, self.program.arguments))}]")
        arguments = source.argument_list(self.program)
        return f"{_IMPORTS}\np = Point(tn, f, [{arguments}], {', '.join(options)})"

    def _evaluate(self, route: str) -> list[Array]:
        if route not in self._found:
            self.witness(self._text, route)
            results = eval(route, self.scope)
            for summary, assertion in misplaced(self.library, results, route):
                raise _MisplacedError(Complaint(summary, assertion))
            self._found[route] = [fetch(y) for y in results]
        return self._found[route]

    def _judge(self, claim: Claim) -> Count | Complaint:
        for route in [claim.got] + [claim.expected] * (claim.kind is not Kind.ESTIMATED):
            try:
                self._evaluate(route)
            except _MisplacedError as error:
                return error.complaint
            except Exception as error:
                return Complaint(f"{type(error).__name__}: {error}", route)
        got = self._evaluate(claim.got)
        if claim.kind is Kind.ESTIMATED:
            estimates = self._estimates(claim.expected)
            if estimates is None:
                return Count(skipped=sum(y.size for y in got))
            return self._judge_rounded(claim, got, estimates)
        expected = self._evaluate(claim.expected)
        if claim.kind is Kind.SUMMED:
            size = _sum([np.abs(y) for y in (*got, *expected)])[0]
            estimate = Estimate(_sum(expected)[0], np.asarray(4 * self._epsilon * size))
            return self._judge_rounded(claim, _sum(got), [estimate])
        types = [[(y.dtype.name, y.shape) for y in side] for side in (got, expected)]
        if types[0] != types[1]:
            return Complaint(
                f"the results are {types[0]}",
                f"assert [(y.dtype.name, y.shape) for y in {claim.got}] == {types[1]}",
            )
        if claim.kind is Kind.BOUNDED:
            return self._judge_bounded(claim, got, expected)
        return self._judge_rounded(claim, got, [Estimate(y, np.zeros(())) for y in expected])

    def _must_be_finite(self, claim: Claim) -> bool:
        """Zero beats NaN, but not in a contraction, and the modes differ at a singular point."""
        is_mapped = "batching." in claim.got
        if self._ops & CONTRACTIONS and (is_mapped or not self._is_smooth):
            return False
        if claim.kind is Kind.ROUNDED:
            return True
        is_elementwise = claim.kind is Kind.ADJOINT and "jacrev" in claim.got
        return self._is_smooth if is_elementwise else self._reads_only_smooth_results

    def _conditioning(self, claim: Claim) -> Conditioning:
        program, p = self.program, self.scope["p"]
        captures = {x.value.name: x.array for x in program.inputs if x.captured}

        def at(other: Point) -> list[Array]:
            # They magnify the gradients' rounding, which their own error bound may happen to miss.
            if claim.expected == "difference of gradients":
                return [each.value for each in self._differences_of_gradients(other.plain)]
            route = claim.got if claim.kind is Kind.ESTIMATED else claim.expected
            found = [fetch(y) for y in eval(route, self.scope | {"p": other})]
            return _sum(found) if claim.kind is Kind.SUMMED else found

        def has_chaos() -> bool:
            values = [each.value for each in program.arguments]
            items = zip(*p.batches, strict=True) if "batching." in claim.got else [()]
            given = (dict(zip(values, item, strict=False)) for item in items)
            return any(is_chaotic(program, each, self._epsilon) for each in given)

        return Conditioning(
            lambda size, seed: at(p.shaken(size, seed, captures)),
            lambda seed: at(replace(p, function=noisy_function(program, self.scope, seed))),
            has_chaos,
            judges_nan=claim.kind is Kind.ROUNDED,
        )

    def _judge_rounded(
        self, claim: Claim, got: list[Array], expected: list[Estimate]
    ) -> Count | Complaint:
        outcome = agreement.compare(
            got, expected, self._epsilon, self._conditioning(claim), self._must_be_finite(claim)
        )
        if not isinstance(outcome, Disagreement):
            return outcome
        at = outcome.index
        number = complex if np.iscomplexobj(expected[outcome.position].value) else float
        right = number(np.asarray(expected[outcome.position].value)[at])
        element = source.fetched(f"{{}}[{outcome.position}]") + f"[{at}]"
        if claim.kind is Kind.SUMMED:
            element = "sum(np.sum(np.asarray(y.to('cpu')), dtype=np.longdouble) for y in {})"
        is_estimate = claim.kind is Kind.ESTIMATED
        return Complaint(
            f"{got[outcome.position][at]}, but {right} by {claim.expected}",
            f"got = {element.format(claim.got)}\n"
            f"expected = {source.spell(right) if is_estimate else element.format(claim.expected)}\n"
            f"assert abs(got - expected) <= {outcome.tolerance:.3g}, (got, expected)",
        )

    def _judge_bounded(
        self, claim: Claim, got: list[Array], expected: list[Array]
    ) -> Count | Complaint:
        differs = [~same_bits(*pair) for pair in zip(got, expected, strict=True)]
        others = sum(int(mask.sum()) for mask in differs)
        same = sum(y.size for y in got) - others
        if not others:
            return Count(same)
        try:
            ends = batching.looped_in_numpy(self.scope["p"], self._ends, claim.levels)
        except UndecidedError:
            return Count(same, skipped=others)
        skipped = 0
        for position, (array, mask) in enumerate(zip(got, differs, strict=True)):
            bounds = Bounds(*ends[2 * position : 2 * position + 2])
            skipped += int((mask & is_undecided(bounds)).sum())
            for suffix, part, own in zip(
                (".real", ".imag"), point(array).parts, bounds.parts, strict=False
            ):
                if len(wrong := np.argwhere(mask & ~allows(own, part.low))):
                    at = tuple(wrong[0].tolist())
                    result = source.fetched(f"{claim.got}[{position}]")
                    return Complaint(
                        f"{array[at]}, but {expected[position][at]} by a loop",
                        f"got = {result}[{at}]{suffix}\n"
                        f"assert {bound_assertion(own.low[at], own.high[at])}, got",
                    )
        return Count(same + others - skipped, skipped=skipped)

    def _ends(self, *arguments: Array) -> list[Array]:
        """The least and the greatest value of each output, for other arguments."""
        known = {x.value: point(y) for x, y in zip(self.program.arguments, arguments, strict=False)}
        outputs = Intervals().outputs(self.program, known)
        return [end for bounds in outputs for end in (bounds.low, bounds.high)]

    def _estimates(self, oracle: str) -> list[Estimate] | None:
        if self._reference is None:
            return None
        if oracle == "first difference":
            return self._reference.first
        if oracle == "second difference":
            return self._reference.second
        if not self._reads_only_smooth_results:
            return None
        if oracle == "difference of gradients":
            # These would see through stop_gradient, as the derivative must not.
            if self._ops & differences.STOPPING:
                return None
            return self._differences_of_gradients(self.scope["p"].plain)
        return self._peer[oracle]

    def _differences_of_gradients(self, p: Point) -> list[Estimate]:
        step = 2.0 ** round(np.log2(self._epsilon) / 4 - 2)
        pairs = list(zip(p.primals, p.tangents(1), strict=True))
        rows = [
            routes.grad(p.moved([x + k * step * v for x, v in pairs])) for k in differences.OFFSETS
        ]
        columns = (widen(np.stack(list(map(fetch, column)))) for column in zip(*rows, strict=True))
        return [differences.differentiate(samples, step, 1, self._epsilon) for samples in columns]

    @cached_property
    def _peer(self) -> dict[str, list[Estimate]]:
        # Only the long run has JAX.
        from verify.transforms import peer

        assert self._reference is not None
        return peer.derivatives(self.program, self.scope["p"], self._reference)
