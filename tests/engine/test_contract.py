"""What methods may expect of any engine."""

import uuid

import numpy as np
import pyarrow as pa
import pytest

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.engine.spark import SparkBlocks


@pytest.fixture(params=["memory", "spark"])
def numbers(request):
    """Makes blocks that hold lists of the numbers below a count."""

    def make(count, parts):
        if request.param == "memory":
            batches = [pa.record_batch({"id": range(i, count, parts)}) for i in range(min(parts, count))]
            blocks = MemoryBlocks(batches)
        else:
            blocks = SparkBlocks(request.getfixturevalue("spark").range(0, count, 1, parts))
        return blocks.map(lambda batch: batch["id"].to_pylist())

    return make


def everything(blocks):
    return blocks.summarise(sorted, lambda lists: sorted(item for one in lists for item in one))


@pytest.mark.parametrize(("count", "parts"), [(25_000, 1), (100, 20), (3, 8)])
def test_summarise_sees_each_row_once(numbers, count, parts):
    doubled = numbers(count, parts).map(lambda block: [2 * number for number in block])
    assert everything(doubled) == list(range(0, 2 * count, 2))


def test_summary_of_nothing_is_none(numbers):
    assert everything(numbers(0, 2)) is None


def test_accumulate_adds_every_block(numbers):
    sums = numbers(300_000, 3).accumulate(lambda block, sums: np.add.at(sums, block, block), 300_001)
    assert sums.tolist() == [*range(300_000), 0]


def test_regroup_brings_each_key_together(numbers):
    groups = numbers(100, 3).regroup(
        lambda block: [(number % 3, number) for number in block],
        lambda key, parcels: [(key, sorted(parcels))],
        keys=3,
    )
    assert everything(groups) == [(key, list(range(key, 100, 3))) for key in range(3)]


def test_cached_blocks_are_computed_once(numbers):
    with numbers(6, 2).map(lambda block: [uuid.uuid4() for _ in block]).cached() as cached:
        assert everything(cached) == everything(cached)


def test_tasks_answer_in_order(numbers):
    assert numbers(1, 1).run_tasks(lambda word: word.upper(), list("abcde")) == list("ABCDE")
