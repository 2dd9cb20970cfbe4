"""The engine interface: rows in blocks, wherever they live."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

from cluster_lib.kernels.compiled import Floats

Block = TypeVar("Block")
Other = TypeVar("Other")
Parcel = TypeVar("Parcel")
Summary = TypeVar("Summary")

# Merging several summaries at once copies the running total less often, yet holds few in memory.
MERGE_FAN_IN = 8


class Blocks(ABC, Generic[Block]):
    """A lazy collection of blocks. Callers may assume nothing of their order, number or sizes."""

    @abstractmethod
    def map(self, function: Callable[[Block], Other]) -> "Blocks[Other]":
        """Apply a function to each block, in every later pass."""

    @abstractmethod
    def summarise(
        self, summary_of: Callable[[Block], Summary], merge: Callable[[list[Summary]], Summary]
    ) -> Summary | None:
        """Make one pass and merge the blocks' summaries, in any order. None if there are no blocks."""

    @abstractmethod
    def accumulate(self, add: Callable[[Block, Floats], None], length: int) -> Floats:
        """Make one pass in which each block adds to a long vector of sums, in any order."""

    @abstractmethod
    def regroup(
        self,
        route: Callable[[Block], Iterable[tuple[int, Parcel]]],
        gather: Callable[[int, list[Parcel]], Other],
        keys: int,
    ) -> "Blocks[Other]":
        """Send parcels to keys in range(keys), and make a block of each key's parcels, given in any order."""

    @abstractmethod
    def cached(self) -> AbstractContextManager["Blocks[Block]"]:
        """Within the context, compute the blocks only once."""

    @abstractmethod
    def run_tasks(self, task: Callable[[Parcel], Other], arguments: Sequence[Parcel]) -> list[Other]:
        """Run independent tasks on the workers that hold the blocks. Results are in the arguments' order."""


def merge_stream(summaries: Iterable[Summary], merge: Callable[[list[Summary]], Summary]) -> list[Summary]:
    """The one merged summary in a list, or an empty list for an empty stream."""
    pending: list[Summary] = []
    for summary in summaries:
        pending.append(summary)
        if len(pending) == MERGE_FAN_IN:
            pending = [merge(pending)]
    return [merge(pending)] if len(pending) > 1 else pending
