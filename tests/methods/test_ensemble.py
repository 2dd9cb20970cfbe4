import numpy as np
import pytest
from sklearn.datasets import make_moons

from cluster_lib import EnsembleClustering
from cluster_lib.journal import Journal, recording
from tests.helpers import assert_same_partition, blobs, labels_of


def choices_of(estimator, points):
    with recording(Journal()) as journal:
        estimator.fit(points)
    return journal.choices


def test_the_guard_takes_the_mixture_for_gaussians_only():
    assert (
        choices_of(EnsembleClustering(k=2), blobs([[0, 0], [4, 0]], 2000)[0])["borders"] == "Gaussian mixture"
    )
    assert (
        choices_of(EnsembleClustering(k=2), make_moons(4000, noise=0.05, random_state=0)[0])["borders"]
        == "vote"
    )


@pytest.mark.parametrize("width", [2, 32])
def test_scattered_outliers_take_no_cluster(width):
    points, truth = blobs(10 * np.eye(3, width) - 5 * np.eye(3, width, -2), 50_000)
    outliers = np.random.default_rng(1).uniform(-60, 60, (100, width))
    model = EnsembleClustering(k=3).fit(np.vstack([points, outliers]))
    assert_same_partition(model.predict(points), truth, at_least=0.99)


def test_with_too_small_a_k_the_nearest_blobs_join():
    points, truth = blobs([[0, 0], [500, 0], [30, 0], [530, 0]], 200)
    assert_same_partition(labels_of(EnsembleClustering(k=2), points), truth % 2)


def test_a_rare_group_without_a_place_is_reported(caplog):
    points, truth = blobs([[0, 0], [15, 0], [0, 15], [80, 80]], [30_000, 30_000, 30_000, 40])
    with recording(Journal()) as journal:
        found = labels_of(EnsembleClustering(k=3), points)
    assert_same_partition(found[:-40], truth[:-40])
    assert journal.choices["rareGroups"] == {"withCluster": [], "without": [40]}
    assert "Raise k by 1" in caplog.text


def test_a_rare_group_adds_to_the_chosen_k():
    points, truth = blobs([[0, 0], [15, 0], [80, 80]], [50_000, 50_000, 40])
    assert_same_partition(labels_of(EnsembleClustering(), points), truth)


@pytest.mark.parametrize(("place", "copies"), [((100, 0), 1000), ((0, 100), 10_000)])
def test_a_rare_group_beside_a_pile(place, copies):
    points, truth = blobs([[0, 0], [50, 0]], [20_000, 50])
    points, truth = np.vstack([points, np.tile(place, (copies, 1))]), np.r_[truth, [2] * copies]
    assert_same_partition(labels_of(EnsembleClustering(k=3), points), truth)


def test_broad_topics_beat_tight_families_of_near_copies():
    rng = np.random.default_rng(0)
    points, truth = blobs(0.35 * rng.normal(size=(3, 128)), 500)
    for family in range(6):  # each lies off to one side of its topic
        own = slice(250 * family, 250 * family + 50)
        points[own] = points[own][0] + 0.1 * rng.normal(size=128) + 0.1 * rng.normal(size=(50, 128))
    assert_same_partition(labels_of(EnsembleClustering(k=3), points), truth, at_least=0.9)


def test_a_wide_gaussian_with_most_rows_is_not_split_into_topics():
    points, truth = blobs(0.6 * np.random.default_rng(0).normal(size=(3, 100)), [1200, 100, 100])
    points[:, :3] *= 3
    assert_same_partition(labels_of(EnsembleClustering(k=3), points), truth, at_least=0.99)
