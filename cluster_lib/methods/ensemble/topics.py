"""Broad topics, for wide rows such as embeddings.

Their deepest gaps surround small families of near copies, so the consensus cuts those off and leaves the rest
as one cloud. A cloud that spreads in dozens of directions has no shape to follow, and round clusters suit it.
"""

import numpy as np

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats, Ints
from cluster_lib.kernels.kmeans import best_kmeans, group_means, unit_rows
from cluster_lib.kernels.svd import leading_directions
from cluster_lib.methods.ensemble.mixture import Mixture, fit_mixture
from cluster_lib.methods.ensemble.refinement import MOST_FEATURES, looks_gaussian

# A class of sentence embeddings spreads in 50 to 100 directions, and one of handwritten digits in about 20.
CLOUD_DIRECTIONS, CLOUD_ROWS = 36, 1000
# Topics replace a consensus that explains under this share of the variance that they do.
LEAST_EXPLAINED = 0.95
SAMPLE_ROWS, SAMPLE_ROWS_PER_TOPIC, TRIES = 6000, 20, 10


def broad_topics(sample: Sample, groups: Ints, seed: int) -> tuple[Mixture, Ints] | None:
    """A spherical mixture and the groups that it gives the sample, or None if the consensus stands."""
    k, rng = int(groups.max()) + 1, np.random.default_rng(seed)
    if k == 1 or sample.rows.shape[1] < CLOUD_DIRECTIONS:
        return None
    cloud = np.flatnonzero(groups == np.bincount(groups).argmax())[:CLOUD_ROWS]
    if directions_spanned(sample.rows[cloud]) < CLOUD_DIRECTIONS:
        return None
    first = slice(max(SAMPLE_ROWS, SAMPLE_ROWS_PER_TOPIC * k))
    some = sample[first]
    centred = some.rows - some.rows.mean(axis=0)
    components = centred @ leading_directions(centred.T, MOST_FEATURES, rng)[0]
    if looks_gaussian(components, groups[first], seed):
        return None
    # Topics differ along the first few components, and by direction more than by length.
    topics = best_kmeans(unit_rows(components[:, : 2 * k + 2]), some.weights, k, TRIES, rng)
    mixture = fit_mixture(some, topics, spherical=True, steps=1)[0]
    topics = mixture.evaluate(sample.rows)[0]
    explains_more = _explained(sample, groups) < LEAST_EXPLAINED * _explained(sample, topics)
    return (mixture, topics) if explains_more and len(np.unique(topics)) == k else None


def directions_spanned(rows: Floats) -> float:
    """The participation ratio: how many directions of equal variance would make a spread like the rows'."""
    centred = rows - rows.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    gram = centred @ centred.T
    return float(gram.trace() ** 2 / ((gram**2).sum() or 1.0))


def _explained(sample: Sample, groups: Ints) -> float:
    means, masses = group_means(sample.rows, sample.weights, groups, int(groups.max()) + 1)
    return float(masses @ ((means - np.average(means, axis=0, weights=masses)) ** 2).sum(axis=1))
