"""What sets each cluster apart, in the user's own columns and units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import erf

from cluster_lib.features.categories import KEPT_LEVELS
from cluster_lib.features.names import folded
from cluster_lib.kernels.compiled import Floats
from cluster_lib.ml.examples import Examples

TRAITS_PER_CLUSTER = 20
SURE_CELLS = 20
COLUMNS = ["cluster", "column", "level", "statistic", "inCluster", "overall", "contrast"]


def profile_of(examples: Examples) -> pd.DataFrame:
    """A contrast is the chance that a cluster's row is higher than an outsider, less the reverse."""
    ids = np.unique(examples.clusters[examples.clusters >= 0])
    members = (examples.clusters == ids[:, None]) * examples.weights
    parts = [traits for _, cells in examples.columns.items() for traits in _of_column(cells, members)]
    names = examples.cells.names
    if (
        not len(names)
        or not isinstance(names, tuple)
        or folded(names[0]) not in map(folded, examples.columns)
    ):
        parts += _of_vectors(examples, members)
    if not parts or not len(ids):
        return pd.DataFrame(columns=COLUMNS)
    traits = pd.concat(parts).dropna(subset="contrast")
    traits = traits.assign(cluster=ids[traits.index], strength=-traits.contrast.abs())
    traits = (
        traits.sort_values(["cluster", "strength"], kind="stable").groupby("cluster").head(TRAITS_PER_CLUSTER)
    )
    return traits.reindex(columns=COLUMNS).reset_index(drop=True)


def _of_column(cells: pd.Series, members: Floats) -> Iterator[pd.DataFrame]:
    """Tables with a line for each cluster."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("floating", "integer", "mixed-integer-float", "decimal"):
        values = cells.to_numpy(float, na_value=np.nan)
        if len(np.setdiff1d(values[np.isfinite(values)], [0, 1])):
            yield _of_numbers(values, members).assign(column=cells.name, statistic="median")
            return
    elif kind not in ("string", "boolean", "categorical"):
        return
    levels = cells.astype("string").str.strip().str.removesuffix(".0").fillna("")
    if (folded_levels := levels.str.lower()).nunique() <= min(KEPT_LEVELS + 1, max(len(cells) / 2, 4)):
        yield _of_levels(levels.groupby(folded_levels).transform("min"), members).assign(
            column=cells.name, statistic="share"
        )


def _of_numbers(values: Floats, members: Floats) -> pd.DataFrame:
    distinct, places = np.unique(values[np.isfinite(values)], return_inverse=True)
    masses = _by_value(members[:, np.isfinite(values)], places)
    overall = masses.sum(axis=0)
    shares, others = _shares(masses), _shares(overall - masses)
    return pd.DataFrame(
        {
            "inCluster": distinct[(shares.cumsum(axis=1) >= 0.5).argmax(axis=1)],
            "overall": distinct[(overall.cumsum() >= overall.sum() / 2).argmax()],
            "contrast": (shares * (2 * others.cumsum(axis=1) - others - 1)).sum(axis=1),
        }
    )


def _of_levels(levels: pd.Series, members: Floats) -> pd.DataFrame:
    """The level that is most over-represented in each cluster."""
    places, distinct = pd.factorize(levels, sort=True)
    masses = _by_value(members, places)
    overall = masses.sum(axis=0)
    contrasts = _shares(masses) - _shares(overall - masses)
    best = np.arange(len(masses)), contrasts.argmax(axis=1)
    return pd.DataFrame(
        {
            "level": distinct[best[1]],
            "inCluster": _shares(masses)[best],
            "overall": (overall / overall.sum())[best[1]],
            "contrast": contrasts[best],
        }
    )


def _of_vectors(examples: Examples, members: Floats) -> Iterator[pd.DataFrame]:
    """There may be a million columns, so these go by means, and the contrast is from a normal model."""
    rows, usable = examples.matrix
    used = np.unique(rows.indices)
    rows, members = rows[:, used], members[:, usable]
    known = csr_array((~np.isnan(rows.data), rows.indices, rows.indptr), rows.shape, float)
    rows.data = np.nan_to_num(rows.data)
    if not getattr(examples.reader, "gaps_unknown", False):
        known = csr_array(np.ones((len(usable), 1)))
    weights = members.sum(axis=0)
    count, total = weights @ known, weights @ rows
    variances = _ratio(weights @ rows.power(2), count) - _ratio(total, count) ** 2
    for cluster, own in enumerate(members):
        own_count, own_total = own @ known, own @ rows
        means, others = _ratio(own_total, own_count), _ratio(total - own_total, count - own_count)
        contrasts = np.nan_to_num(erf(_ratio(means - others, 2 * np.sqrt(variances.clip(0)))))
        cells_seen = np.broadcast_to((own > 0) @ known, contrasts.shape)  # a mean of few ratings is luck
        top = np.argsort(-np.abs(contrasts) * np.minimum(cells_seen / SURE_CELLS, 1), kind="stable")[
            :TRAITS_PER_CLUSTER
        ]
        names = [
            str(examples.cells.names[int(i)]) if len(examples.cells.names) else f"[{i}]" for i in used[top]
        ]
        traits = {"column": names, "inCluster": means[top], "overall": _ratio(total, count)[top]}
        yield pd.DataFrame(
            {**traits, "statistic": "mean", "contrast": contrasts[top]}, np.full(len(top), cluster)
        )


def _by_value(members: Floats, places: np.ndarray) -> Floats:
    return members @ csr_array((np.ones(len(places)), (np.arange(len(places)), places)))


def _shares(masses: Floats) -> Floats:
    return _ratio(masses, masses.sum(axis=1, keepdims=True))


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 1e-9, below, np.nan)
