"""Files as people save them give the clean file's table, or a message that names the cause."""

import gzip

import pandas as pd
import pytest
from pyspark.sql.types import DoubleType, LongType, StringType

from cluster_lib import InputError
from cluster_lib.cli.session import spark_session
from cluster_lib.runs.column_roles import Role, role_of
from cluster_lib.runs.columns import choose_features
from cluster_lib.runs.reading import read_input
from cluster_lib.runs.settings import JobSettings
from cluster_lib.settings import Settings

CLEAN = "id,age,income,town\n007,34,1200.5,Köln\n008,51,-80.25,Oslo\n009,29,1500,Rome\n"
ROWS = [("007", 34.0, 1200.5), ("008", 51.0, -80.25), ("009", 29.0, 1500.0)]


@pytest.fixture
def read(spark, tmp_path):
    def read_table(content=None, name="data.csv", **job):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        frame = read_input(spark, str(tmp_path / name), JobSettings(**job))
        return choose_features(frame, Settings(id_col="id"), job.get("decimal"))

    with spark_session(None):
        yield read_table


def rows_of(table, settings):
    return sorted(map(tuple, table.frame.select(settings.id_col, *settings.features_cols).collect()))


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quotes and a line break": CLEAN.replace("Oslo", '"Os,""lo\nC:\\"'),
    "empty rows": CLEAN.replace("008", "\n  \n,,,\n008") + "\n\n",
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers,,,\n,,,\n" + CLEAN,
    "header case and spaces": CLEAN.replace("id,age", "ID , Age").replace(",5", ", 5"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("variant", SAME)
def test_csv_as_it_is_really_saved(read, variant):
    assert rows_of(*read(SAME[variant])) == ROWS


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_an_encoding_is_named_not_guessed(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode(encoding))
    table, settings = read(encoding=encoding)
    assert rows_of(table, settings) == ROWS and table.frame.head().town == "Köln"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "010,1,2,x,extra\n", "header's 4 fields.*010,1,2,x,extra"),
        (CLEAN + "010,1\n", "header's 4 fields.*010,1"),
        (CLEAN + "Total,114,2620.25,\n", "row of totals"),
        ("id;x\na;1.234\nb;980\n", "--decimal comma"),
        (CLEAN.partition("\n")[2], "no header"),
        ("ann,34,Oslo\nbob,51,Rome\n", "no header"),
        ("0,1,2\n5,1,7\n0,1,2\n", "A row equals the header"),
        (CLEAN.replace("town", "AGE"), "several columns named 'age'"),
        ("id;x\na;1,234\nb;2,500\n", "--decimal comma"),
        (CLEAN.partition("\n")[0], "no rows"),
        ("", "is empty"),
    ],
)
def test_csv_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_faults_far_below_the_head(read):
    filler = "".join(f"x{i},1,2.5,{'long text ' * 30}\n" for i in range(4000))
    assert len(rows_of(*read(CLEAN + filler + 'y,1,2,"two\nlines"\n'))) == 4004
    with pytest.raises(InputError, match="--encoding"):
        read((CLEAN + filler).encode() + "y,1,2,Köln\n".encode("latin-1"), "other.csv")


@pytest.mark.parametrize("cell", ["about 5", "2D", "#DIV/0!"])
def test_an_odd_cell_is_reported_and_its_column_stays(read, cell):
    table, settings = read(CLEAN.replace("51", cell).replace("1500", "NA"))
    assert rows_of(table, settings) == [ROWS[0], ("008", float("inf"), -80.25), ("009", 29.0, None)]
    assert (
        table.describe_odd_cell()
        == f"Column 'age' has {cell!r}, which is not a number, in the row with id '008'."
    )


def test_folders_patterns_and_gzip(read, tmp_path):
    header, *lines = CLEAN.splitlines(keepends=True)
    (tmp_path / "in [1]/day=a").mkdir(parents=True)
    (tmp_path / "in [1]/day=a/one.csv").write_text(header + lines[0])
    (tmp_path / "in [1]/day=a/two.csv.gz").write_bytes(gzip.compress((header + lines[1] + lines[2]).encode()))
    assert rows_of(*read(name="in [1]")) == rows_of(*read(name="in*/day=a/*.csv*")) == ROWS
    (tmp_path / "in [1]/day=a/three.csv").write_text("id,income,age,town\n010,1,5,x\n")
    with pytest.raises(InputError, match=r"columns differ.*three\.csv"):
        read(name="in [1]")


def test_plain_subfolders_and_hidden_files(read, tmp_path):
    header, *lines = CLEAN.splitlines(keepends=True)
    (tmp_path / "in/2024").mkdir(parents=True)
    (tmp_path / "in/_SUCCESS").touch()
    (tmp_path / "in/a.csv").write_text(header + lines[0])
    (tmp_path / "in/2024/b.csv").write_text(header + lines[1] + lines[2])
    assert rows_of(*read(name="in")) == rows_of(*read(name="in/*")) == ROWS


def test_years_as_names_and_total_as_a_word(read):
    table, settings = read("id,2000,2005,2010\ntotal,9,4,1\nother,3,1,8\n")
    assert rows_of(table, settings) == [("other", 3, 1, 8), ("total", 9, 4, 1)]


def test_the_row_counter_of_a_long_table_stays_out(spark):
    frame = spark.range(2_000_000).selectExpr("id as customer", "id % 97 as age")
    assert choose_features(frame, Settings(), None)[1].features_cols == ["age"]


def test_other_sources(spark, read, tmp_path):
    table = pd.DataFrame(ROWS, columns=["id", "age", "income"])
    table.to_orc(tmp_path / "data.orc")
    table.to_json(tmp_path / "data.jsonl", orient="records", lines=True)
    assert rows_of(*read(name="data.orc")) == rows_of(*read(name="data.jsonl")) == ROWS
    spark.createDataFrame(table).write.saveAsTable("customers")
    assert sorted(map(tuple, read_input(spark, "default.customers", JobSettings()).collect())) == ROWS
    with pytest.raises(InputError, match="one JSON object on each line"):
        read('{"id": 1}\n{"id": \n', "broken.jsonl")
    with pytest.raises(InputError, match="Cannot read the input"):
        read("not Parquet at all", "broken.parquet")


@pytest.mark.parametrize(
    ("name", "kind", "cells", "role"),
    [
        ("customer_id", LongType(), [5, 5, 7], Role.IDENTIFIER),
        ("n", LongType(), range(1, 9), Role.IDENTIFIER),
        ("customer", LongType(), range(0, 3000, 7), Role.IDENTIFIER),
        ("zip", StringType(), ["01067", "10115", "10115"], Role.IDENTIFIER),
        ("created_at", LongType(), [1700000000, 1700000000], Role.TIME),
        ("signed_up", LongType(), [42005, 45657], Role.TIME),
        ("paid", LongType(), [34, 51, 29, 70, 18, 44], Role.NUMBER),
        ("price", StringType(), ["$1.50", "$2", "NA"], Role.NUMBER),
        ("joined", StringType(), ["31.01.2024", "2024-01-31"], Role.TIME),
        ("plan", StringType(), ["Basic", "basic", "plus", "NA"] * 3, Role.CATEGORY),
        ("name", StringType(), ["Ann", "Bob", "Cy"], Role.TEXT),
        ("weight", DoubleType(), [None, float("nan")], Role.EMPTY),
    ],
)
def test_column_roles(name, kind, cells, role):
    assert role_of(name, kind, cells) is role
