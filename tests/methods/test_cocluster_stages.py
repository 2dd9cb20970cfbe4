import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from cluster_lib.engine.memory import MemoryBlocks
from cluster_lib.methods.cocluster.column_step import (
    assign_columns,
    column_losses,
    column_step,
    with_block_centres,
)
from cluster_lib.methods.cocluster.iteration import Solution, pass_over_blocks, pass_over_sample
from cluster_lib.methods.cocluster.row_step import row_step
from cluster_lib.methods.cocluster.state import ColumnSide, Problem, Rows

N, M, K, L = 40, 30, 3, 4


def random_state(seed, counts, fit_offsets=False, block_weights=False):
    """Rows, a column side, and the same as dense arrays: the values, and which cells count."""
    rng = np.random.default_rng(seed)
    stored = rng.random((N, M)) < 0.4
    stored[:, 0] = stored[0] = True
    dense = rng.normal(size=(N, M)) * stored * rng.uniform(0.3, 1.5, (N, 1))
    cells = csr_array(dense)
    rows = Rows.of_levels(cells.indptr, cells.indices, cells.data)
    if counts:
        rows = rows._replace(backgrounds=rng.random(N))
    side = ColumnSide(
        Problem(np.ones(M), np.zeros(M), counts, fit_offsets, block_weights),
        rng.permutation(np.arange(M, dtype=np.int32) % L),
        rng.uniform(0.2, 1, (M, K if block_weights else 1)),
        rng.uniform(0.5, 1.5, M) if counts else np.ones(M),
        rng.normal(size=M) / 5,
        rng.normal(size=(K, L)) / 3,
        row_temperature=0.6,
        column_temperature=0.6,
    )
    return rows, side, dense - np.outer(rows.backgrounds, side.offsets), stored | counts


def weight(loss):
    return np.exp(-np.maximum(loss / 0.6 - 1, 0))


@pytest.mark.parametrize("counts", [False, True])
def test_one_iteration_matches_a_dense_textbook_version(counts):
    rows, side, values, exists = random_state(0, counts)
    c, b, h = side.weights[:, 0], side.gains, side.clusters

    costs = np.array(
        [(exists * c * (values - b * centres[h]) ** 2).sum(axis=1) for centres in side.centres]
    ).T
    g, r = costs.argmin(axis=1), weight(costs.min(axis=1) / rows.supports)
    fit = row_step(rows, side)
    np.testing.assert_array_equal(fit.clusters, g)
    np.testing.assert_allclose(fit.weights[:, 0], r)
    assert r.min() < 0.9

    cell_weights = exists * np.outer(r, c)
    in_block = [[np.outer(g == i, h == j) * cell_weights for j in range(L)] for i in range(K)]
    z = np.array([[(w * b * values).sum() / (w * b**2).sum() for w in row] for row in in_block])
    statistics = pass_over_sample(rows, side)
    centred = with_block_centres(side, statistics)
    np.testing.assert_allclose(centred.centres, z, atol=1e-8)

    def column_cost(column, cluster):
        w, y, fitted = r * exists[:, column], values[:, column], z[g, cluster]
        gain = max((w * y * fitted).sum(), 0) / (w * fitted**2).sum() if counts else 1
        return (w * (y - gain * fitted) ** 2).sum()

    costs = np.array([[column_cost(column, cluster) for cluster in range(L)] for column in range(M)])
    assigned, _ = assign_columns(centred, statistics)
    np.testing.assert_allclose(costs[np.arange(M), assigned.clusters], costs.min(axis=1))
    cells_per_column = np.bincount(rows.columns)
    np.testing.assert_allclose(
        column_losses(assigned, statistics)[:, 0], costs.min(axis=1) / cells_per_column, atol=1e-8
    )


def test_published_weights_are_per_row_and_block():
    rows, side, values, exists = random_state(0, counts=False, block_weights=True)
    fit, blocks = row_step(rows, side), np.eye(L)[side.clusters]
    errors = (
        exists * side.weights.T[fit.clusters] * (values - side.centres[fit.clusters][:, side.clusters]) ** 2
    )
    np.testing.assert_allclose(fit.weights, weight(errors @ blocks / (exists @ blocks).clip(1)))
    assert column_step(side, pass_over_sample(rows, side))[0].weights.shape == (M, K)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([(True, False), (False, False), (False, True)]))
def test_the_objective_never_rises(seed, mode):
    rows, side, _, _ = random_state(seed, *mode)
    objectives = []
    for _ in range(8):
        solution = Solution(side, pass_over_sample(rows, side))
        objectives.append(solution.objective)
        side, _ = column_step(side, solution.statistics)
    assert (np.diff(objectives) < 1e-6).all() and objectives[-1] < objectives[0]


def test_statistics_add_exactly_in_any_order():
    rows, side, _, _ = random_state(0, counts=True)
    singles = [
        Rows(rows.starts[i : i + 2], rows.columns, rows.values, *(part[i : i + 1] for part in rows[3:]))
        for i in np.random.default_rng(0).permutation(N)
    ]
    for whole, summed in zip(
        pass_over_sample(rows, side), pass_over_blocks(MemoryBlocks(singles), N, side), strict=True
    ):
        np.testing.assert_array_equal(whole, summed)
