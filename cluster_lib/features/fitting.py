"""Fitting the point methods' feature map."""

from dataclasses import replace

from scipy.sparse import csr_array

from cluster_lib.engine.sampling import Draw, Sample
from cluster_lib.errors import InputError, listing
from cluster_lib.features.cell_sampling import CellDraw
from cluster_lib.features.feature_map import MOST_FEATURES, FeatureMap
from cluster_lib.features.gaps import fit_fillings
from cluster_lib.features.reduction import SparseReader, fit_reduction
from cluster_lib.features.source import Source
from cluster_lib.features.survey import Shape, Survey
from cluster_lib.features.treatment import treat_columns
from cluster_lib.journal import record_choice
from cluster_lib.kernels.compiled import Floats
from cluster_lib.settings import PointSettings

# Sparse vectors wider than this are reduced, unless their columns are to be scaled one by one.
WIDE, MOST_SPARSE_FEATURES = 1024, 2**22
SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER = 20_000, 50
# The sample travels inside tasks, which Spark Connect caps at 128 MiB.
SAMPLE_BYTES = 80 * 2**20


def fit_features(source: Source, settings: PointSettings, one_hot: bool) -> tuple[FeatureMap, Sample]:
    """The feature map, and a sample of the usable rows under it."""
    features, sample = _sample_as_given(source, settings)
    # Fillings are always fitted, as imputing can be turned on in a fitted model.
    features = replace(features, fillings=fit_fillings(sample, features.names))
    if settings.metric != "haversine":
        earlier = source.earlier if isinstance(source.earlier, FeatureMap) and source.earlier.names else None
        rows = features.without_gaps(sample.rows)
        features = treat_columns(features, rows, sample.row_count, settings.scale, one_hot, earlier)
    if features.categories and features.categories.shifts is None:  # one-hot rows are wider than those drawn
        sample = sample.thinned(SAMPLE_BYTES // (8 * (features.width + len(features.categories.codes))))
    points, chosen = features.for_fit(sample.rows)
    return features, sample[chosen].with_rows(points, settings.seed)


def _sample_as_given(source: Source, settings: PointSettings) -> tuple[FeatureMap, Sample]:
    names, coded, metric, k, seed = source.names, source.coded, settings.metric, settings.k, settings.seed
    imputes, wanted = (
        settings.handle_invalid == "impute",
        max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * (k or 1)),
    )

    def reader_of(shape: Shape) -> FeatureMap | SparseReader:
        if shape.sparse:
            return SparseReader(shape.width, metric, imputes)
        return FeatureMap(shape.width, metric, imputes=imputes, names=names, coded=coded)

    def draw_from(rows: Floats | csr_array) -> Draw | CellDraw:
        if isinstance(rows, csr_array):
            return CellDraw.of(rows, k or 1, seed)
        return Draw.of(rows, min(wanted, SAMPLE_BYTES // (8 * rows.shape[1])), seed)

    def check(shape: Shape) -> None:
        if metric == "haversine" and (shape.width != 2 or coded):
            given = listing(names) or f"{shape.width:,}"
            raise InputError(f"The haversine metric takes two numbers, latitude and longitude, not {given}.")
        if shape.sparse and settings.scale == "standard":
            raise InputError(f"Vectors with over {MOST_FEATURES:,} features cannot be standardised.")
        shape.check_width(MOST_SPARSE_FEATURES if shape.sparse else MOST_FEATURES)

    survey: Survey = Survey(
        reader_of, draw_from, check, MOST_FEATURES if names or settings.scale == "standard" else WIDE
    )
    features, draw = survey.run(source, settings.handle_invalid)
    if isinstance(draw, CellDraw):
        reduction = fit_reduction(draw, k, seed)
        dimensions = reduction.axes.shape[1]
        record_choice("reduction", dimensions, f"Sparse vectors: reduced to {dimensions} dimensions")
        features = FeatureMap(features.width, metric, imputes=imputes, reduction=reduction, names=names)
        draw = replace(survey, reader_of=lambda _: features).run(source, settings.handle_invalid)[1]
    return features, draw.finish(source.columns.map(lambda column: features.decode(column)[0]), seed)
