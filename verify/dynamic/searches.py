"""Which programs are put to which routes."""

from functools import partial

from verify.dynamic.check import TRANSFORMS, DynamicTally
from verify.dynamic.session import SAVED
from verify.generation import transformable
from verify.generation.choices import Choices
from verify.generation.programs import random_program
from verify.generation.shapes import SMALL_SCALES
from verify.program import Program
from verify.search import Search


def _any_program(choices: Choices) -> Program:
    draw = transformable.wild_control_program if choices.chance(25) else random_program
    return draw(choices, SMALL_SCALES)


def searches(tally: DynamicTally) -> list[Search]:
    transformed = partial(tally.examine, among=TRANSFORMS)
    return [
        Search(tally.examine, partial(random_program, scales=SMALL_SCALES)),
        Search(tally.examine, partial(transformable.wild_control_program, scales=SMALL_SCALES)),
        Search(transformed, transformable.differentiable_program),
        Search(transformed, transformable.control_program),
        Search(partial(tally.examine, among=[SAVED]), _any_program),
    ]
