"""Shares a job's time between filling the coverage and searching."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

# Each item is a short piece of work, and what it found.
Work = Iterator[AssertionError | None]


class Schedule:
    """Does the fillers one after another, in `filling_share` of the time until they are done. The
    searches share the rest by their weights."""

    def __init__(
        self,
        fillers: Sequence[Work],
        searches: Mapping[Work, float],
        filling_share: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.filled_after: float | None = None
        self._fillers, self._weights = list(fillers), dict(searches)
        self._filling_share, self._clock = filling_share, clock

    def failures(self, seconds: float) -> Iterator[AssertionError]:
        start, filling = self._clock(), 0.0
        # As if each had had a second, so that a heavy one has several turns before a light one.
        spent = {work: 1 / weight for work, weight in self._weights.items()}
        while (self._fillers or spent) and (now := self._clock() - start) < seconds:
            fills = bool(self._fillers) and (filling <= self._filling_share * now or not spent)
            work = self._fillers[0] if fills else min(spent, key=spent.__getitem__)
            try:
                failure = next(work)
            except StopIteration:
                if not fills:
                    del spent[work]
                    continue
                del self._fillers[0]
                self.filled_after = None if self._fillers else now
                continue
            taken = self._clock() - start - now
            if fills:
                filling += taken
            else:
                spent[work] += taken / self._weights[work]
            if failure:
                yield failure
