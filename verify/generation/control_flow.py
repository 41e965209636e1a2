"""Loops, branches, checkpoints and custom rules, whose blocks are drawn like any other steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from verify.dtypes import BOOL, INT64, Array
from verify.generation.builder import Builder
from verify.generation.carries import next_carry, of_type, real_summary
from verify.generation.motifs import MOTIFS
from verify.program import Block, Call, Step, Value, call, leaves
from verify.reference.bounds import each_end, point
from verify.replay import Intervals, UndecidedError

GREATEST_DEPTH = 2


def _first_row(array: Array) -> Any:
    return array[0] if len(array) else np.zeros(array.shape[1:], array.dtype)


@dataclass(frozen=True)
class ControlFlow:
    """Each method that is named for an op adds a step of it round `x`."""

    builder: Builder
    ops: Sequence[str]
    """Those that may be nested in it."""
    depth: int = 1

    def add(self, op: str, x: Value) -> tuple[Value, ...]:
        """Gives no results, and adds no step, if the reference cannot tell which way it goes."""
        what: Call = getattr(self, op)(x)
        operands = Step(op, x.dtype, what, []).operands
        known = {each: each.bounds for each in operands if isinstance(each, Value)}
        try:
            return self.builder.record(op, x.dtype, what, Intervals().control(op, what, known))
        except UndecidedError:
            return ()

    def cond(self, x: Value) -> Call:
        builder = self.builder
        if builder.choices.chance(50):
            predicate = builder.apply("greater", real_summary(builder, x), 0.25)
        else:
            predicate = builder.tensor((), [BOOL])
        state = self._state(x)
        passed = state if builder.choices.chance(75) else []

        def branch() -> Block:
            own = self._stand_ins(passed)
            return builder.block(own, partial(self._advance, own or state))

        return call(predicate, branch(), branch(), *passed)

    def scan(self, x: Value) -> Call:
        builder, choices = self.builder, self.builder.choices
        lengths = {3: 6, 2: 3, 1: 2, 0: 1, 4: 2} | ({5: 2, 7: 1, 10: 1} if self.depth == 1 else {})
        length = choices.weighted(lengths)
        shapes = [choices.one_of([x.shape, (), x.shape[-1:]]) for _ in range(choices.below(3))]
        xs = [builder.tensor((length, *shape), [x.dtype]) for shape in shapes]
        xs += [builder.integers((length,), 0, 5)] if choices.chance(25) else []
        state = self._state(x)
        carry = self._stand_ins(state)
        rows = [builder.value(each_end(_first_row, each.bounds)) for each in xs]

        def step() -> tuple[list[Value], list[Value]]:
            following = self._advance(carry, rows)
            candidates = [*following, *builder.values[::-1][:8], *carry]
            return following, [choices.one_of(candidates) for _ in range(choices.below(3))]

        options: dict[str, Any] = {"length": length}
        options |= {"reverse": True} if choices.chance(35) else {}
        options |= {"checkpoints": choices.integer(2, 4)} if choices.chance(35) else {}
        return call(builder.block([carry, rows], step), state, xs, **options)

    def fori_loop(self, x: Value) -> Call:
        builder = self.builder
        lower = builder.choices.one_of([0, 0, 1, -1])
        # With a tensor for a limit, it is a while_loop to the transforms.
        is_traced = "while_loop" in self.ops and builder.choices.chance(40)
        upper = builder.integers((), 0, 4) if is_traced else builder.choices.one_of([3, 2, 4, 1, 0])
        state = self._state(x)
        index, carry = builder.value(point(np.array(lower))), self._stand_ins(state)

        def step() -> list[Value]:
            # The library may type the index weakly, which the reference has no rules for.
            builder.values.remove(index)
            return self._advance(carry, [builder.apply("astype", index, INT64)])

        return call(lower, upper, builder.block([index, carry], step), state)

    def while_loop(self, x: Value) -> Call:
        builder = self.builder
        limit = builder.integers((), 0, 4)
        state = [builder.integers((), -1, 1), *self._state(x)]
        tested, carry = self._stand_ins(state), self._stand_ins(state)

        def condition() -> Value:
            going = builder.apply("less", tested[0], limit)
            if not builder.choices.chance(35):
                return going
            small = builder.apply("less", real_summary(builder, tested[1]), 0.75)
            return builder.apply("logical_and", going, small)

        def step() -> list[Value]:
            return [builder.apply("add", carry[0], 1), *self._advance(carry[1:], carry[:1])]

        return call(builder.block([tested], condition), builder.block([carry], step), state)

    def checkpoint(self, x: Value) -> Call:
        state = self._state(x)
        own = self._stand_ins(state)
        return _applied(
            "tn.checkpoint({0})", self.builder.block(own, partial(self._advance, own)), state
        )

    def custom_jvp(self, x: Value) -> Call:
        return self._custom("custom_rules.with_jvp(tn, {0})", x, barred="custom_vjp")

    def custom_vjp(self, x: Value) -> Call:
        return self._custom("custom_rules.with_vjp(tn, {0})", x, barred="while_loop")

    def _custom(self, maker: str, x: Value, barred: str) -> Call:
        """A rule knows nothing of captures, so they all become arguments."""
        builder = self.builder
        inner = replace(self, ops=[op for op in self.ops if op != barred])
        traced, builder.traces_numbers = builder.traces_numbers, False
        block = builder.block([], partial(inner._advance, self._state(x)))
        builder.traces_numbers = traced
        return _applied(maker, replace(block, parameters=tuple(block.captures)), block.captures)

    def _state(self, x: Value) -> list[Value]:
        """What a loop starts from: some are alike, so that they can swap, or even the same."""
        builder = self.builder
        makers: list[Callable[[], Value]] = [
            lambda: builder.tensor(x.shape, [x.dtype]),
            lambda: builder.choices.one_of(builder.values),
            lambda: builder.apply("zeros_like", x),
            lambda: x,
        ]
        return [x, *(builder.choices.one_of(makers)() for _ in range(builder.choices.below(3)))]

    def _stand_ins(self, values: Sequence[Value]) -> list[Value]:
        return [self.builder.value(value.bounds) for value in values]

    def _advance(self, carry: Sequence[Value], given: Sequence[Value] = ()) -> list[Value]:
        """Draws some work, and values that can take the places of `carry`."""
        builder, choices = self.builder, self.builder.choices
        start = len(builder.values)
        for _ in range(choices.weighted({0: 2, 1: 4, 2: 2})):
            x = builder.recent([*given, *reversed(carry), *builder.values[start:]])
            if self.depth < GREATEST_DEPTH and self.ops and choices.chance(25):
                replace(self, depth=self.depth + 1).add(choices.one_of(self.ops), x)
            else:
                choices.weighted(MOTIFS)(builder, x)
        sources = [*carry, *given, *builder.values[start:]]
        following: list[Value] = []
        for old in carry:
            alike = of_type(old, [*following, *carry, *builder.values])
            following.append(next_carry(builder, old, sources, alike))
        return following


def _applied(maker: str, block: Block, arguments: Sequence[Any]) -> Call:
    places = ", ".join(f"{{{k + 1}}}" for k in range(len(leaves(arguments))))
    return Call((block, *arguments), template=f"{maker}({places})")
