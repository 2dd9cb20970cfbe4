"""The Spark engine. It uses only the DataFrame API and Arrow, so it serves classic Spark and Spark Connect.

Between stages, objects travel as (key, pickle) rows. Those never outlive the job.
"""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from cluster_lib.engine.blocks import Block, Blocks, Other, Parcel, Summary, merge_stream
from cluster_lib.kernels.compiled import Floats

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Batches = Iterator[pa.RecordBatch]
Keyed = Iterable[tuple[int, Any]]

# The driver receives at most this many summaries, however many partitions there are.
MERGE_GROUPS = 16
# Keys per task after a regroup: enough to hide the start-up cost of a Python task.
KEYS_PER_TASK = 4
SUM_RANGE = 2**17
PACKED_BATCH_BYTES = 4 * 2**20
_PACKED = pa.schema([("key", pa.int64()), ("payload", pa.binary())])


class SparkBlocks(Blocks[Block]):
    def __init__(self, frame: DataFrame, read: Callable[[Batches], Iterator[Block]] = iter) -> None:
        """Blocks are what `read` makes of a partition's Arrow batches: by default, the batches."""
        self._frame = frame
        self._read = read

    def map(self, function: Callable[[Block], Other]) -> SparkBlocks[Other]:
        read = self._read
        return SparkBlocks(self._frame, lambda batches: map(function, read(batches)))

    def summarise(
        self, summary_of: Callable[[Block], Summary], merge: Callable[[list[Summary]], Summary]
    ) -> Summary | None:
        def merged(summaries: Iterator[Summary]) -> Keyed:
            return [(_partition() % MERGE_GROUPS, total) for total in merge_stream(summaries, merge)]

        per_partition = self.map(summary_of)._emit(merged)
        per_group = SparkBlocks(per_partition.repartition("key"), _payloads)._emit(merged)
        return next(iter(merge_stream(_payloads(per_group.toArrow().to_batches()), merge)), None)

    def accumulate(self, add: Callable[[Block, Floats], None], length: int) -> Floats:
        """Spark adds up each range of the vector, so that the driver receives it once."""

        def ranges_of_partition(blocks: Iterator[Block]) -> Keyed:
            sums = np.zeros(length)
            for block in blocks:
                add(block, sums)
            ranges = ((start, sums[start : start + SUM_RANGE]) for start in range(0, length, SUM_RANGE))
            return ((start, part) for start, part in ranges if part.any())

        def add_ranges(keyed: Keyed) -> Keyed:
            totals: dict[int, Floats] = {}
            for start, part in keyed:
                totals[start] = totals.get(start, 0) + part
            return totals.items()

        by_range = SparkBlocks(self._emit(ranges_of_partition).repartition("key"), _unpack)
        sums = np.zeros(length)
        for start, part in _unpack(by_range._emit(add_ranges).toArrow().to_batches()):
            sums[start : start + SUM_RANGE] = part
        return sums

    def regroup(
        self,
        route: Callable[[Block], Iterable[tuple[int, Parcel]]],
        gather: Callable[[int, list[Parcel]], Other],
        keys: int,
    ) -> SparkBlocks[Other]:
        def read_groups(batches: Batches) -> Iterator[Other]:
            for key, group in itertools.groupby(_unpack(batches), key=lambda keyed: keyed[0]):
                yield gather(key, [parcel for _, parcel in group])

        parcels = self.map(route)._emit(itertools.chain.from_iterable)
        # A stated count keeps Spark from merging partitions that are small in bytes but heavy in work.
        tasks = max(min(keys, MERGE_GROUPS), keys // KEYS_PER_TASK)
        return SparkBlocks(parcels.repartition(tasks, "key").sortWithinPartitions("key"), read_groups)

    @contextmanager
    def cached(self) -> Iterator[SparkBlocks[Block]]:
        frame = self._emit(enumerate).persist()
        try:
            yield SparkBlocks(frame, _payloads)
        finally:
            frame.unpersist()

    def run_tasks(self, task: Callable[[Parcel], Other], arguments: Sequence[Parcel]) -> list[Other]:
        def run(batches: Batches) -> Keyed:
            return ((index, task(arguments[index])) for batch in batches for index in batch[0].to_pylist())

        indices: SparkBlocks[pa.RecordBatch] = SparkBlocks(self._frame.sparkSession.range(len(arguments)))
        results = dict(_unpack(indices._emit(run).toArrow().to_batches()))
        return [results[index] for index in range(len(arguments))]

    def _emit(self, keyed_of: Callable[[Iterator[Block]], Keyed]) -> DataFrame:
        read = self._read
        return self._frame.mapInArrow(
            lambda batches: _pack(keyed_of(read(iter(batches)))), "key long, payload binary"
        )


def _partition() -> int:
    from pyspark import TaskContext

    context = TaskContext.get()
    return context.partitionId() if context else 0


def _pack(keyed: Keyed) -> Batches:
    keys: list[int] = []
    payloads: list[bytes] = []
    size = 0
    for key, item in keyed:
        keys.append(key)
        payloads.append(pickle.dumps(item, protocol=5))
        size += len(payloads[-1])
        if size >= PACKED_BATCH_BYTES:
            yield pa.record_batch([keys, payloads], schema=_PACKED)
            keys, payloads, size = [], [], 0
    if keys:
        yield pa.record_batch([keys, payloads], schema=_PACKED)


def _unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    for batch in batches:
        for key, payload in zip(batch["key"].to_pylist(), batch["payload"], strict=True):
            yield key, pickle.loads(payload.as_buffer())


def _payloads(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (item for _, item in _unpack(batches))
