"""The in-memory engine: a thread pool, and no JVM."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from cluster_lib.engine.blocks import Block, Blocks, Other, Parcel, Summary, merge_stream
from cluster_lib.engine.threads import core_count, in_threads
from cluster_lib.kernels.compiled import Floats


class MemoryBlocks(Blocks[Block]):
    def __init__(self, items: Sequence[Any], to_block: Callable[[Any], Block] = lambda item: item) -> None:
        self._items = items
        self._to_block = to_block

    def collect(self) -> list[Block]:
        """The blocks, in order."""
        return in_threads(self._to_block, self._items)

    def map(self, function: Callable[[Block], Other]) -> "MemoryBlocks[Other]":
        return MemoryBlocks(self._items, lambda item: function(self._to_block(item)))

    def summarise(
        self, summary_of: Callable[[Block], Summary], merge: Callable[[list[Summary]], Summary]
    ) -> Summary | None:
        unclaimed = iter(self._items)  # shared by the threads: a list iterator is atomic

        def drain(_thread: int) -> list[Summary]:
            return merge_stream((summary_of(self._to_block(item)) for item in unclaimed), merge)

        partials = in_threads(drain, range(min(core_count(), len(self._items))))
        return next(iter(merge_stream((one for partial in partials for one in partial), merge)), None)

    def accumulate(self, add: Callable[[Block, Floats], None], length: int) -> Floats:
        unclaimed = iter(self._items)

        def drain(_thread: int) -> Floats:
            sums = np.zeros(length)
            for item in unclaimed:
                add(self._to_block(item), sums)
            return sums

        return sum(in_threads(drain, range(min(core_count(), len(self._items)))), np.zeros(length))

    def regroup(
        self,
        route: Callable[[Block], Iterable[tuple[int, Parcel]]],
        gather: Callable[[int, list[Parcel]], Other],
        keys: int,
    ) -> "MemoryBlocks[Other]":
        groups = defaultdict(list)
        for routed in self.map(lambda block: list(route(block))).collect():
            for key, parcel in routed:
                groups[key].append(parcel)
        return MemoryBlocks(list(groups.items()), lambda group: gather(*group))

    @contextmanager
    def cached(self) -> Iterator["MemoryBlocks[Block]"]:
        yield MemoryBlocks(self.collect())

    def run_tasks(self, task: Callable[[Parcel], Other], arguments: Sequence[Parcel]) -> list[Other]:
        return in_threads(task, arguments)
