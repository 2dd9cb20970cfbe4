"""How each column of a mixed table is treated: as a category, a long-tailed amount or a plain number."""

from dataclasses import replace

import numpy as np

from cluster_lib.errors import InputError, listing
from cluster_lib.features.categories import are_the_bulk, check_is_category, fit_categories, is_flag
from cluster_lib.features.feature_map import MOST_FEATURES, FeatureMap
from cluster_lib.features.rounding import rounding_steps
from cluster_lib.features.scaling import difference_in_units, standard_divisors
from cluster_lib.features.tails import is_long_tailed, knee_of, tame
from cluster_lib.journal import record_choice
from cluster_lib.kernels.compiled import Flags, Floats


def treat_columns(
    features: FeatureMap, rows: Floats, row_count: int, scale: str, one_hot: bool, earlier: FeatureMap | None
) -> FeatureMap:
    """`rows` are a sample without gaps. An earlier fit's choices of scale are kept, lest clusters jump."""
    if not features.names or features.reduction:
        if scale == "auto":
            record_choice("scale", "none", "Scale: none, as the features are not named columns")
        return replace(features, divisors=standard_divisors(rows)) if scale == "standard" else features

    names, coded = np.array(features.names, object), np.isin(features.names, features.coded)
    for column in np.flatnonzero(coded):
        check_is_category(names[column], rows[:, column], row_count)
    numeric = ~coded & np.array([scale != "auto" or not is_flag(cells) for cells in rows.T])
    varying = np.ptp(rows, axis=0) > 0
    one_hot = bool((varying & ~numeric).any()) and (
        one_hot or are_the_bulk(rows[:, varying & ~numeric], (varying & numeric).sum())
    )

    if scale == "auto":
        steps, knees = _choose_steps(rows, names, numeric), _choose_knees(rows, names, numeric, earlier)
        features = replace(features, steps=steps, knees=knees)
        rows = rows if features.knees is None else tame(rows, features.knees)
    if scale == "standard" or (
        scale == "auto" and _needs_standardising(features, rows[:, numeric], names[numeric], one_hot, earlier)
    ):
        divisors = np.where(numeric, standard_divisors(rows), 1.0)
        features, rows = replace(features, divisors=divisors), rows / divisors
    one_hot = one_hot or not numeric.any()
    return _with_categories(features, rows, coded if one_hot else ~numeric, one_hot)


def _choose_steps(rows: Floats, names: np.ndarray, numeric: Flags) -> Floats | None:
    steps = np.zeros(len(names))
    steps[numeric] = rounding_steps(rows[:, numeric])
    if not steps.any():
        return None
    rounded = list(names[steps > 0])
    record_choice("rounded", rounded, f"Rounded, so spread within their steps: {listing(rounded, 30)}")
    return steps


def _choose_knees(
    rows: Floats, names: np.ndarray, numeric: Flags, earlier: FeatureMap | None
) -> Floats | None:
    if earlier:
        long = numeric & (earlier.knees is not None and earlier.knees > 0)
    else:
        long = np.array(
            [chosen and is_long_tailed(cells) for chosen, cells in zip(numeric, rows.T, strict=True)]
        )
    if not long.any():
        return None
    record_choice(
        "longTails", list(names[long]), f"Long tails, put on a log scale: {listing(names[long], 30)}"
    )
    return np.array([knee_of(cells) if chosen else 0 for chosen, cells in zip(long, rows.T, strict=True)])


def _needs_standardising(
    features: FeatureMap, numbers: Floats, names: np.ndarray, one_hot: bool, earlier: FeatureMap | None
) -> bool:
    if earlier:
        needed, reason = earlier.divisors is not None, "in the previous run"
    elif features.knees is not None:
        needed, reason = True, "a log scale has units of its own"
    elif one_hot and numbers.size:
        needed, reason = True, "numbers stand beside one-hot categories"
    else:
        evidence = difference_in_units(numbers, list(names))
        needed, reason = bool(evidence), evidence or "the columns have similar spreads"
    choice = "standard" if needed else "none"
    record_choice("scale", choice, f"Scale: {choice}, as {reason}")
    return needed


def _with_categories(features: FeatureMap, rows: Floats, chosen: Flags, one_hot: bool) -> FeatureMap:
    if not chosen.any():
        return features
    categories = fit_categories(rows, np.flatnonzero(chosen).tolist(), one_hot)
    if one_hot and len(categories.codes) > MOST_FEATURES:
        raise InputError(
            f"One-hot coding takes at most {MOST_FEATURES:,} levels, not {len(categories.codes):,}."
        )
    fates = {
        features.names[column]: "one-hot"
        if one_hot
        else "shifts the numbers"
        if tells
        else "unrelated to the numbers, so no say"
        for column, tells in zip(categories.columns, categories.telling(), strict=True)
    }
    record_choice("categories", fates, f"Categories: {listing((f'{n} ({f})' for n, f in fates.items()), 30)}")
    return replace(features, categories=categories)
