"""The input of a fit, wherever it lives."""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from cluster_lib.engine.blocks import Blocks
from cluster_lib.features.reader import Reader


@dataclass(frozen=True)
class Source:
    columns: Blocks[pa.Array]
    """Blocks of the features column: arrays or Spark vectors."""

    identified: Blocks[pa.RecordBatch] | None
    """The same rows as batches of `features` and `id`, if rows have ids. Ids are costly to move."""

    with_ids: Callable[[list[str]], Blocks[pa.RecordBatch]] | None
    """Those of the identified rows whose ids, as text, are listed."""

    names: tuple[str, ...]
    """The features' names, if they have any."""

    coded: tuple[str, ...] = ()
    """Those of them that hold the codes of categories."""

    earlier: Reader | None = None
    """How the previous model, if there is one, read the same columns."""
