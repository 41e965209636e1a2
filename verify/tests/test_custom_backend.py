"""Every op and transform on a custom backend, whose memory the CPU cannot read."""

import pytest

import tenfold
from verify import relay
from verify.devices import OnDevice
from verify.dtypes import EVERY
from verify.generation import transformable
from verify.generation.sweep import sweep
from verify.modes import MODES
from verify.prune import prune
from verify.tally import Tally
from verify.tests.test_transforms import search
from verify.transforms.claims import COMPILED_CHECKS, EAGER_CHECKS
from verify.transforms.ledger import Ledger


@pytest.fixture(scope="module")
def library():
    with relay.registered():
        yield OnDevice(tenfold, relay.NAME)


@pytest.mark.parametrize("dtype", EVERY, ids=str)
def test_every_entry_is_right_in_every_mode(library, dtype):
    tally = Tally(library, MODES)
    for program in sweep(dtype, seed=EVERY.index(dtype)):
        if failure := tally.examine(program):
            raise prune(failure)
    assert [cell for cell in tally.empty_cells() if cell[1] == dtype] == []


@pytest.mark.parametrize(
    "draw", [transformable.differentiable_program, transformable.control_program]
)
def test_random_programs_pass_every_check_of_the_transforms(library, draw):
    ledger = Ledger(library, EAGER_CHECKS + COMPILED_CHECKS)
    search(ledger.examine, draw, [100])
    assert all(ledger.programs[check] > 3 for check in ledger.checks)


def test_a_dynamic_jit_serves_every_size(library):
    mean = tenfold.jit(lambda x: tenfold.sum(x) / x.shape[0], dynamic=True, donate_argnums=0)
    for n in (2, 5, 1):
        y = mean(library.arange(float(n)))
        assert (y.device, y.item()) == (library.device, (n - 1) / 2)


@pytest.mark.parametrize("transform", [tenfold.compile, tenfold.explain])
def test_what_needs_generated_code_is_refused(library, transform):
    with pytest.raises(tenfold.UnsupportedError, match="relay, which a custom backend drives"):
        transform(lambda x: x + 1, library.ones(3))
