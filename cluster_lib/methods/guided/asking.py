"""Which rows to ask a person about: those whose answers would tell most about all the others."""

import numpy as np

from cluster_lib.engine.sampling import Sample
from cluster_lib.kernels.compiled import Floats
from cluster_lib.methods.guided.embedding import embed
from cluster_lib.methods.guided.fit import best_naming
from cluster_lib.methods.guided.naming import uncertainty
from cluster_lib.methods.guided.near_far import Guide


def choose_subsets(
    sample: Sample,
    pool: Floats,
    grouped: Floats,
    guide: Guide | None,
    k: int,
    count: int,
    size: int,
    seed: int,
) -> list[list[int]]:
    """Positions in the pool, a random draw of ungrouped rows. Asking for doubtful rows does worse."""
    if guide is None:
        embedding = embed(sample, grouped, np.ones(pool.shape[1]), k, seed)
    else:
        embedding = best_naming(sample, grouped, guide, k, seed).embedding

    def features_of(points: Floats) -> Floats:
        return embedding.landmarks.weights(points)[0] @ embedding.features

    candidates = features_of(pool)
    covariance = (
        candidates
        @ uncertainty(embedding, features_of(grouped[guide.rows] if guide else grouped), k)
        @ candidates.T
    )
    chosen: list[int] = []
    for _ in range(min(count * size, len(pool))):
        gains = np.einsum("ij,ij->i", covariance, covariance) / (1 + covariance.diagonal())
        gains[chosen] = -1
        chosen.append(best := int(gains.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / (1 + covariance[best, best]))
    count = -(-len(chosen) // size)
    return [chosen[subset::count] for subset in range(count)]
