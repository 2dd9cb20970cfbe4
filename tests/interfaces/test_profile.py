import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from cluster_lib import CoClustering, EnsembleClustering
from tests.helpers import frame_of, three_blobs

POINTS, TRUTH = three_blobs(21)
TABLE = pd.DataFrame(POINTS, columns=["x", "y"]).assign(plan=np.array(["Basic", "Plus", "Basic"])[TRUTH])


@pytest.mark.parametrize("on_spark", [False, True])
def test_a_profile_speaks_in_the_tables_own_columns(spark, on_spark):
    data = spark.createDataFrame(TABLE) if on_spark else TABLE
    profile = EnsembleClustering(k=3, featuresCols=list(TABLE)).fit(TABLE).profile(data)
    traits = profile.set_index(["cluster", "column"])
    assert traits.inCluster[2, "y"] == TABLE.y[TRUTH == 2].median()
    assert traits.loc[1, "plan"][["level", "inCluster", "overall"]].tolist() == [
        "Plus",
        1,
        pytest.approx(1 / 3),
    ]
    wins = mannwhitneyu(TABLE.x[TRUTH == 0], TABLE.x[TRUTH != 0]).statistic
    assert traits.contrast[0, "x"] == pytest.approx(2 * wins / 63**2 - 1)
    assert profile[profile.cluster == 2].column.iloc[0] == "y"


def test_vectors_are_profiled_by_position(spark):
    model = EnsembleClustering(k=3).fit(POINTS)
    for data in (POINTS, frame_of(spark, POINTS).drop("id")):
        strongest = model.profile(data).groupby("cluster").first().loc[1]
        assert (strongest.column, strongest.inCluster) == ("[0]", pytest.approx(POINTS[TRUTH == 1, 0].mean()))


def test_triples_are_profiled_by_column_key(spark):
    triples = pd.DataFrame(
        [(u, f"{'ab'[u < 4]}{i}") for u in range(10) for i in range(3)], columns=["u", "item"]
    )
    model = CoClustering(k=2, rowCol="u", columnCol="item").fit(triples)
    for data in (triples, spark.createDataFrame(triples)):
        liked = model.profile(data).query("cluster == 1 and contrast > 0")
        assert (sorted(liked.column), set(liked.overall.round(6))) == (["b0", "b1", "b2"], {0.4})
