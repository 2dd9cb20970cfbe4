"""The point methods on wide sparse vectors."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.cocluster_accuracy import SEEDS, TEXT, read_matrix
from benchmarks.reporting import Rows, print_table
from cluster_lib import EnsembleClustering, TreeClustering


def hashed_tfidf(counts: csr_array) -> csr_array:
    words = FeatureHasher(2**18, input_type="string", alternate_sign=False).transform(
        [str(word)] for word in range(counts.shape[1])
    )
    return csr_array(TfidfTransformer().fit_transform(counts @ words))


def hashed_text(data: Path) -> None:
    def ours(estimator: type) -> object:
        return lambda vectors, k, seed: (
            estimator(k=k, metric="cosine", seed=seed, handleInvalid="keep").fit(vectors).predict(vectors)
        )

    methods = {
        "ensemble": ours(EnsembleClustering),
        "tree": ours(TreeClustering),
        "k-means": lambda vectors, k, seed: KMeans(k, random_state=seed).fit_predict(vectors),
    }
    sets = [(hashed_tfidf(counts), truth) for counts, truth in (read_matrix(data, name) for name in TEXT)]

    def rows() -> Rows:
        for method, cluster in methods.items():
            scores = [
                [
                    normalized_mutual_info_score(truth, cluster(vectors, len(set(truth)), seed))
                    for seed in SEEDS
                ]
                for vectors, truth in sets
            ]
            yield [method, np.mean(scores[TEXT.index("classic3")]), np.mean(scores)]

    print_table("TF-IDF hashed to 2^18 columns, cosine: NMI", ["Method", "classic3", "8 text sets"], rows())
