"""The whole loop in headless Chromium: ask, sort, download, fit."""

import json

import numpy as np
import pandas as pd
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from cluster_lib.cli.main import main
from tests.browser.chromium import MARKUP, browser_at, find
from tests.helpers import assert_same_partition, blobs


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def sort_by_keyboard(browser, pile_of):
    while selected := find(browser, "#tray .selected small"):
        press(browser, str(pile_of[selected[0].text]))


def download(browser, folder):
    before = set(folder.glob("*.jsonl"))
    find(browser, "#download")[0].click()
    return WebDriverWait(browser, 20).until(lambda _: set(folder.glob("*.jsonl")) - before).pop()


def test_ask_sort_download_fit(spark, tmp_path):
    corners = np.indices((2, 2)).reshape(2, -1).T
    points, corner = blobs(9 * corners, 100)
    table = pd.DataFrame({"id": [f"{i:04}" for i in range(400)], "x": points[:, 0], "y": points[:, 1]})
    table["review"] = (
        MARKUP + "The parcel came late, but the lamp is lovely and the shop answered at once. " * 4
    )
    table.to_csv(source := tmp_path / "data.csv", index=False)
    pile_of, answers = dict(zip(table.id, 1 + corners[corner, 1], strict=True)), tmp_path / "answers"
    ask = ["ask", str(source), "--id", "id", "--show", "x,y,review", "--subsets", "3", "--out"]
    assert main([*ask, str(tmp_path / "first.html")]) == 0

    with browser_at(tmp_path / "first.html", answers) as browser:
        assert MARKUP in find(browser, "dd.long")[0].text and not find(browser, "img, b")
        ActionChains(browser).drag_and_drop(
            find(browser, "#tray small")[1], find(browser, ".pile.new")[0]
        ).perform()
        find(browser, "#tray small")[2].click()
        find(browser, ".pile h2")[0].click()
        press(browser, "n")
        browser.refresh()
        assert [len(find(pile, ".card")) for pile in find(browser, ".pile")] == [2, 1, 0]
        press(browser, "uuu")
        assert len(find(browser, "#tray .card")) == 8

        sort_by_keyboard(browser, pile_of)
        press(browser, Keys.ENTER, "12s")
        sort_by_keyboard(browser, pile_of)
        first = pd.read_json(download(browser, answers), lines=True, dtype=False)
        assert first.groupby("subset").size().tolist() == [8, 8]
        events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
        urls = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        assert urls and not [url for url in urls if url.startswith(("http", "ws")) or "missing.png" in url]
        assert not browser.get_log("browser")

    with browser_at(tmp_path / "first.html", answers) as other_person:
        sort_by_keyboard(other_person, pile_of)
        assert not set(pd.read_json(download(other_person, answers), lines=True).subset) & set(first.subset)

    assert main([*ask, str(tmp_path / "second.html"), "--groupings", str(answers)]) == 0
    with browser_at(tmp_path / "second.html", answers) as browser:
        assert not {card.text for card in find(browser, ".card small")} & set(first.id)
        sort_by_keyboard(browser, pile_of)
        download(browser, answers)

    fit = ["guided", str(source), "--id", "id", "--k", "2", "--groupings", str(answers)]
    assert main([*fit, "--out", str(tmp_path / "run")]) == 0
    labels = pd.read_parquet(tmp_path / "run/labels")
    assert_same_partition(labels.prediction, labels.id.map(pile_of))
