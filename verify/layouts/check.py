"""Holds a chain to NumPy in some mode, shrinks one that fails, and counts those that pass."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from verify import source
from verify.check import Witness, no_witness
from verify.coverage import Table, fingerprint
from verify.devices import opening
from verify.layouts.chains import DTYPES, LINKS, Chain
from verify.modes import Mode

DYNAMIC = Mode("dynamic", "tn.jit(f, dynamic=True)")

# Each compiles a kernel.
SHRINKING_TRIES = 40

_RUN = """def f(*x):
    return chain(tn, *x)
results = {}(*map(tn.asarray, arrays))
for got, expected in zip(results, chain(np, *arrays), strict=True):
    np.testing.assert_array_equal(np.asarray(got.to('cpu')), expected, strict=True)"""


class WrongChain(AssertionError):  # noqa: N818
    """Its text is a script that shows it."""

    def __init__(self, chain: Chain, mode: Mode, snippet: str) -> None:
        self.chain, self.mode, self.snippet = chain, mode, snippet
        super().__init__(f"\n{snippet}")


def _smaller_chains(chain: Chain) -> Iterator[Chain]:
    for k in range(len(chain.links)):
        yield replace(chain, links=chain.links[:k] + chain.links[k + 1 :])
    if chain.kept is not None:
        yield replace(chain, kept=None)
    for axis, extent in sorted(enumerate(chain.shape), key=lambda pair: -pair[1]):
        for less in dict.fromkeys(n for n in (2, extent // 2) if 1 < n < extent):
            yield replace(chain, shape=(*chain.shape[:axis], less, *chain.shape[axis + 1 :]))


@dataclass
class ChainTally:
    library: Any
    modes: Sequence[Mode]
    witness: Witness = no_witness
    coverage: Counter[tuple[str, str, Mode]] = field(default_factory=Counter)
    """By kind of link, dtype and mode."""
    _seen: set[bytes] = field(default_factory=set)
    _totals: Counter[tuple[str, str]] = field(default_factory=Counter)

    def examine(self, chain: Chain) -> WrongChain | None:
        """A failure is shrunk."""
        for mode in self.modes:
            outcome = self._run(chain, mode)
            if isinstance(outcome, WrongChain):
                return self._shrunk(outcome)
            self.coverage.update((kind, chain.dtype, mode) for kind in chain.kinds if outcome)
            self._totals.update({("programs", mode.name): 1, ("elements", mode.name): outcome})
        self._seen.add(fingerprint(chain.text))
        return None

    def _run(self, chain: Chain, mode: Mode) -> WrongChain | int:
        """If they are right, the number of the results' elements."""
        text = f"{chain.text}\n{_RUN.format(mode.function)}"
        scope = {**source.NAMESPACE, "tn": self.library}
        self.witness(text)
        try:
            # Small integers wrap, which NumPy remarks on for scalars.
            with np.errstate(over="ignore"):
                exec(text, scope)
        except Exception as error:
            summary = " ".join(f"{type(error).__name__}: {error}".split())[:160]
            comment = f"# layouts, {mode.name}: {summary}"
            return WrongChain(chain, mode, source.script(*opening(self.library), comment, text))
        return sum(y.size for y in scope["results"])

    def _shrunk(self, failure: WrongChain) -> WrongChain:
        candidates = _smaller_chains(failure.chain)
        for _ in range(SHRINKING_TRIES):
            if (chain := next(candidates, None)) is None:
                break
            if isinstance(outcome := self._run(chain, failure.mode), WrongChain):
                failure, candidates = outcome, _smaller_chains(chain)
        return failure

    def tables(self) -> list[Table]:
        cells = {
            (f"{kind} {dtype}", mode.name): self.coverage[kind, dtype, mode]
            for kind in LINKS
            for dtype in DTYPES
            for mode in self.modes
        }
        return [Table("layouts", cells, set(self._seen), self._totals.copy())]
