import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from cluster_lib.kernels.kmeans import lloyd
from cluster_lib.kernels.nearest import nearest_centre, nearest_rows


@st.composite
def awkward_points(draw):
    """Rows and targets with large offsets, two scales or a wild value."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    points = rng.normal(size=(400, draw(st.sampled_from([1, 2, 7, 40]))))
    points[::2] += draw(st.sampled_from([0, 1e6]))
    points += draw(st.sampled_from([0, 1e9]))
    points[draw(st.sampled_from([0, 399]))] *= draw(st.sampled_from([1, 1e30]))
    points *= draw(st.sampled_from([1e-20, 1, 1e20]))
    return points[150:], points[: draw(st.integers(6, 150))]


@given(awkward_points())
def test_nearest_centre_is_exact(points):
    rows, centres = points
    distances = cdist(rows, centres, "sqeuclidean")
    nearest, squared = nearest_centre(rows, centres)
    np.testing.assert_allclose(distances[np.arange(len(rows)), nearest], distances.min(axis=1), rtol=1e-12)
    np.testing.assert_allclose(squared, distances.min(axis=1), rtol=1e-12)


@given(awkward_points())
def test_nearest_rows_are_exact(points):
    rows, targets = points
    distances = cdist(rows, targets, "sqeuclidean")
    nearest, squared = nearest_rows(rows, targets, 6)
    np.testing.assert_allclose(squared, np.sort(distances)[:, :6], rtol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(distances, nearest, axis=1), squared, rtol=1e-12)


def test_a_tie_goes_to_the_first_centre():
    assert nearest_centre(np.array([[1.0], [3.0]]), np.array([[2.0], [0.0], [4.0]]))[0].tolist() == [0, 0]


def test_weighted_lloyd_matches_scikit_learn():
    rng = np.random.default_rng(0)
    rows, weights = rng.normal(size=(500, 3)), rng.uniform(1, 5, 500)
    expected = KMeans(7, init=rows[:7], max_iter=4, tol=0).fit(rows, sample_weight=weights).cluster_centers_
    np.testing.assert_allclose(lloyd(rows, weights, rows[:7], steps=4), expected)
