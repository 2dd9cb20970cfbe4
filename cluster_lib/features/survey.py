"""The first pass of a fit: check every row, draw the sample, and fit the feature map on it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from cluster_lib.engine.sampling import Draw, Sample
from cluster_lib.errors import InputError
from cluster_lib.features.decoding import MAX_FEATURES, Fault, check_width, row_lengths
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.scaling import choose_divisors
from cluster_lib.features.source import Source
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.kernels.compiled import Ints
from cluster_lib.settings import PointSettings

SAMPLE_ROWS = 20_000
SAMPLE_ROWS_PER_CLUSTER = 50
# The sample travels inside tasks, which Spark Connect caps at 128 MiB.
SAMPLE_BYTES = 80 * 2**20


@dataclass(frozen=True)
class Survey:
    lengths: Counter[int]
    fault_counts: Ints
    width: int | None
    """The width at which the rows were read; None if blocks disagreed, and the draw was given up."""
    draw: Draw | None


def fit_features(source: Source, settings: PointSettings) -> tuple[FeatureMap, Sample]:
    """The feature map, and a sample of the usable rows under it."""
    survey = _survey_at_commonest_width(source, settings)
    features = FeatureMap(survey.width or 0, settings.metric, source.names)
    faulty, usable = survey.fault_counts[1:].sum(), survey.fault_counts[Fault.NONE]
    if survey.draw is None or not usable or (faulty and settings.handle_invalid == "error"):
        raise unusable_rows_error(survey.fault_counts, features, source)
    sample = survey.draw.finish(source.columns.map(lambda column: features.decode(column)[0]), settings.seed)
    fitted = replace(features, divisors=choose_divisors(sample.rows, source.names, settings.scale))
    return fitted, sample.with_rows(fitted.encode(sample.rows), settings.seed)


def _survey_at_commonest_width(source: Source, settings: PointSettings) -> Survey:
    width = len(source.names) or None
    while True:
        if width is not None:
            check_width(width)
        survey = source.columns.summarise(partial(_survey_block, settings, width), _merge)
        if survey is None or not survey.lengths:
            raise InputError("There are no rows to cluster.")
        if width is not None or survey.width is not None:
            return survey
        width = _commonest(survey.lengths)


def _commonest(lengths: Counter[int]) -> int:
    """The commonest positive length, the longer on a tie; 1 if there is none."""
    return max(((count, length) for length, count in lengths.items() if length > 0), default=(0, 1))[1]


def _survey_block(settings: PointSettings, width: int | None, column: pa.Array) -> Survey:
    """Without a width, a block goes by its own commonest. Nearly always the blocks then agree."""
    found, counts = np.unique(row_lengths(column), return_counts=True)
    lengths = Counter(dict(zip(found.tolist(), counts.tolist(), strict=True)))
    width = width or _commonest(lengths)
    if width > MAX_FEATURES:
        return Survey(lengths, np.zeros(len(Fault), np.int64), None, None)
    rows, faults = FeatureMap(width, settings.metric).decode(column)
    size = min(max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * (settings.k or 1)), SAMPLE_BYTES // (8 * width))
    return Survey(lengths, count_faults(faults), width, Draw.of(rows, size, settings.seed))


def _merge(surveys: list[Survey]) -> Survey:
    lengths = sum((survey.lengths for survey in surveys), Counter[int]())
    fault_counts = np.sum([survey.fault_counts for survey in surveys], axis=0)
    draws = [survey.draw for survey in surveys if survey.draw and survey.width == surveys[0].width]
    if len(draws) < len(surveys):
        return Survey(lengths, fault_counts, None, None)
    return Survey(lengths, fault_counts, surveys[0].width, Draw.merge(draws))
