import numpy as np
import pandas as pd
import pytest

from benchmarks.generated import gaussians, random_groupings
from cluster_lib.cli.main import main
from tests.browser.chromium import MARKUP, browser_at, find

OWN_PICTURES = {
    "ensemble": "svg.grid image",
    "tree": "svg rect",
    "cocluster": "svg.grid image",
    "guided": ".pile",
}


@pytest.mark.parametrize("method", OWN_PICTURES)
def test_a_report_draws_each_cluster_and_keeps_markup_as_text(spark, tmp_path, method):
    points, truth = gaussians(600, 24, 3)
    table = pd.DataFrame(points).add_prefix("x").assign(id=[f"{MARKUP}{row}" for row in range(600)])
    table.to_parquet(tmp_path / "in.parquet")
    answers = pd.DataFrame(random_groupings(truth, 4, 0), columns=["subset", "group", "id"])
    answers.assign(id=np.array(table.id)[answers.id], subset=MARKUP + answers.subset.astype(str)).to_parquet(
        tmp_path / "answers.parquet"
    )
    flags = [
        "--id",
        "id",
        "--k",
        "3",
        *["--groupings", str(tmp_path / "answers.parquet")] * (method == "guided"),
    ]
    assert main([method, str(tmp_path / "in.parquet"), *flags, "--out", str(tmp_path / "run")]) == 0

    with browser_at(tmp_path / "run/report.html", tmp_path) as browser:
        assert [label.text for label in find(browser, "#scatter text")] == ["0", "1", "2"]
        assert len({dots.value_of_css_property("stroke") for dots in find(browser, "#scatter path")}) == 3
        assert find(browser, OWN_PICTURES[method])[0].size["width"] > 0
        assert MARKUP.strip() in find(browser, "body")[0].text and not find(browser, "img, script")
        assert not browser.get_log("browser")
