"""Co-clustering's part of the accuracy benchmark."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.cluster import KMeans, SpectralBiclustering, SpectralCoclustering
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, roc_auc_score

from benchmarks.planted import Planted, planted_levels
from benchmarks.reporting import Rows, print_table
from cluster_lib import CoClustering

TEXT = ["classic3", "classic4", "cstr", "webace", "tr11", "tr41", "re0", "cora"]
GENES = ["leukemia", "lung_small", "glioma", "nci9"]
SEEDS, PLANTED_SEEDS = range(5), range(100, 105)


def _scores(truth: Planted, rows: np.ndarray, columns: np.ndarray) -> list[float]:
    pairs = ((truth.rows, rows), (truth.columns, columns))
    return [adjusted_rand_score(known[known >= 0], found[known >= 0]) for known, found in pairs]


def planted_matrices() -> None:
    def ours(truth: Planted, recipe: str) -> list[float]:
        model = CoClustering(k=5, columnK=4, recipe=recipe).fit(truth.matrix)
        noise = (truth.rows, model.predictNoise(truth.matrix)), (truth.columns, model.columnNoise)
        aucs = [roc_auc_score(labels < 0, scores) for labels, scores in noise]
        return _scores(truth, model.predict(truth.matrix), model.columnLabels) + aucs

    def spectral(truth: Planted) -> list[float]:
        peer = SpectralBiclustering((5, 4), random_state=0).fit(
            np.nan_to_num(truth.matrix, nan=np.nanmean(truth.matrix))
        )
        return _scores(truth, peer.row_labels_, peer.column_labels_)

    def rows() -> Rows:
        for name, shape, signal, known in (("dense", (400, 300), 0.3, 1), ("ratings", (1200, 600), 0.7, 0.1)):
            cases = [planted_levels(shape, signal, known, 0.2, seed) for seed in PLANTED_SEEDS]
            for recipe in ("default", "published"):
                yield [name, f"cocluster, {recipe}", *np.mean([ours(case, recipe) for case in cases], axis=0)]
            yield [name, "SpectralBiclustering", *np.mean([spectral(case) for case in cases], axis=0), "", ""]

    headings = ["Matrix", "Method", "Row ARI", "Column ARI", "Noise rows, AUC", "Noise columns, AUC"]
    print_table("Planted 5 x 4 blocks, with 20% noise rows, noise columns and wild cells", headings, rows())


def read_matrix(data: Path, name: str) -> tuple[csr_array, np.ndarray]:
    cells = pd.read_parquet(data / "matrices" / f"{name}.parquet")
    labels = (
        pd.read_parquet(data / "matrices" / f"{name}.labels.parquet").sort_values("row")["label"].to_numpy()
    )
    places = cells["row"].to_numpy(np.int32), cells["column"].to_numpy(np.int32)
    return csr_array((cells["value"].to_numpy(float), places), (len(labels), places[1].max() + 1)), labels


def real_matrices(data: Path) -> None:
    def for_peers(name: str, matrix: csr_array) -> Any:
        return TfidfTransformer().fit_transform(matrix) if name in TEXT else matrix.toarray()

    def spectral(name: str, matrix: csr_array, k: int, seed: int) -> np.ndarray:
        dense = for_peers(name, matrix).toarray() if name in TEXT else matrix.toarray() - matrix.min()
        return SpectralCoclustering(k, random_state=seed).fit(dense + 1e-9).row_labels_

    methods = {
        "cocluster": lambda name, matrix, k, seed: CoClustering(k=k, seed=seed).fit(matrix).predict(matrix),
        "k-means": lambda name, matrix, k, seed: KMeans(k, n_init=5, random_state=seed).fit_predict(
            for_peers(name, matrix)
        ),
        "SpectralCoclustering": spectral,
    }
    matrices = {name: read_matrix(data, name) for name in TEXT + GENES}

    def rows() -> Rows:
        for method, cluster in methods.items():
            scores = {
                name: [
                    normalized_mutual_info_score(truth, cluster(name, matrix, len(set(truth)), seed))
                    for seed in (SEEDS[:1] if cluster is spectral else SEEDS)
                ]
                for name, (matrix, truth) in matrices.items()
            }
            yield [method, *(np.mean([scores[name] for name in names]) for names in (TEXT, GENES))]

    print_table("Real matrices: mean row NMI", ["Method", "8 text sets", "4 gene sets"], rows())
