"""Other Hadoop schemes than file. ViewFs is published to as HDFS is and, under another name, as S3 is."""

import shutil

from cluster_lib.cli.main import main
from tests.operations.conftest import labels_of

FLAGS = ["--id", "id", "--k", "4", "--out"]


def test_a_store_that_cannot_rename(spark, points, tmp_path, capsys):
    spark.conf.set("fs.store.impl", "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme")
    spark.conf.set("fs.viewfs.mounttable.bucket.link./data", tmp_path.as_uri())
    shutil.copytree(points[0], tmp_path / "points")
    (tmp_path / "run/labels").mkdir(parents=True)
    for leftover in ("_unfinished", "labels/part-00000-of-a-killed-job"):
        (tmp_path / "run" / leftover).touch()
    fit = ["ensemble", "store://bucket/data/points", *FLAGS, "store://bucket/data/run"]
    assert main(fit) == 0
    assert labels_of(tmp_path / "run").prediction.tolist() == points[1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["points", "run"]
    assert main([*fit, "--overwrite"]) == 2 and "cannot replace a run" in capsys.readouterr().err
    assert main(["assign", "store://bucket/data/run", points[0], "--out", "store://bucket/data/again"]) == 0
    assert labels_of(tmp_path / "again").prediction.tolist() == points[1]


def test_a_file_system_that_renames(spark, points, tmp_path):
    shutil.copytree(points[0], tmp_path / "points")
    spark.conf.set("fs.viewfs.mounttable.test.link./data", tmp_path.as_uri())
    fit = ["ensemble", "viewfs://test/data/points", *FLAGS, "viewfs://test/data/run"]
    assert main(fit) == main([*fit, "--overwrite", "--previous", "viewfs://test/data/run"]) == 0
    assert labels_of(tmp_path / "run").prediction.tolist() == points[1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["points", "run"]
    assert (
        main(["ensemble", "viewfs://test/data/run/labels", *FLAGS, "viewfs://test/data/run", "--overwrite"])
        == 2
    )
