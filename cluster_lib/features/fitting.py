"""Fitting the point methods' feature map."""

from dataclasses import replace

from cluster_lib.engine.sampling import Draw, Sample
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.scaling import choose_divisors
from cluster_lib.features.source import Source
from cluster_lib.features.survey import Survey
from cluster_lib.kernels.compiled import Floats
from cluster_lib.settings import PointSettings

MOST_FEATURES = 8192
SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER = 20_000, 50
# The sample travels inside tasks, which Spark Connect caps at 128 MiB.
SAMPLE_BYTES = 80 * 2**20


def fit_features(source: Source, settings: PointSettings) -> tuple[FeatureMap, Sample]:
    """The feature map, and a sample of the usable rows under it."""
    names, metric, seed = source.names, settings.metric, settings.seed
    wanted = max(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER * (settings.k or 1))

    def draw_from(rows: Floats) -> Draw:
        return Draw.of(rows, min(wanted, SAMPLE_BYTES // (8 * rows.shape[1])), seed)

    survey = Survey(lambda width: FeatureMap(width, metric, names=names), draw_from, MOST_FEATURES)
    features, draw = survey.run(source, settings.handle_invalid)
    sample = draw.finish(source.columns.map(lambda column: features.decode(column)[0]), seed)
    fitted = replace(features, divisors=choose_divisors(sample.rows, names, settings.scale))
    return fitted, sample.with_rows(fitted.encode(sample.rows), seed)
