import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.engine.sampling import Draw


def sample_of(rows, size, parts, seed=0):
    blocks = MemoryBlocks(np.array_split(rows, parts))
    return blocks.summarise(lambda block: Draw.of(block, size, seed), Draw.merge).finish(blocks, seed)


def test_small_input_is_kept_whole_with_its_counts():
    sample = sample_of(np.array([[1.0], [0.0], [1.0], [-0.0], [1.0], [2.0]]), size=10, parts=2)
    assert dict(zip(sample.rows[:, 0], sample.weights, strict=True)) == {0: 2, 1: 3, 2: 1}


@given(seed=st.integers(0, 1000), parts=st.integers(1, 40))
def test_sample_ignores_order_and_partitioning(seed, parts):
    rng = np.random.default_rng(seed)
    rows = rng.zipf(1.3, (3000, 2)).astype(float)
    one, other = sample_of(rows, 50, 1), sample_of(rng.permutation(rows), 50, parts)
    np.testing.assert_array_equal(one.rows, other.rows)
    np.testing.assert_array_equal(one.weights, other.weights)


def test_a_pile_is_never_missed_and_is_counted_exactly():
    rows = np.vstack([np.random.default_rng(0).normal(size=(50_000, 2)), np.full((700, 2), 9.0)])
    for seed in range(5):
        sample = sample_of(np.random.default_rng(seed).permutation(rows), 100, 7, seed)
        assert sample.weights[(sample.rows == 9).all(axis=1)].tolist() == [700]
        assert sample.row_count == len(rows)


def test_sample_is_uniform():
    sample = sample_of(np.arange(100_000.0)[:, None], 5000, 3)
    assert np.abs(np.histogram(sample.rows, 10, (0, 100_000))[0] - 500).max() < 90
