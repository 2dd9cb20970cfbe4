"""What every fitted method gives for a block of rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cluster_lib.features.decoding import Fault
from cluster_lib.features.feature_map import FeatureMap
from cluster_lib.features.unusable import count_faults, unusable_rows_error
from cluster_lib.kernels.compiled import Floats, Ints

NOISE = -1
UNUSABLE = -2
# More digits would mean nothing, and would defeat Parquet's dictionary encoding.
CONFIDENCE_DIGITS = 3


class Labels(NamedTuple):
    prediction: Ints
    confidence: Floats
    faults: Ints

    def checked(self, features: FeatureMap, handle_invalid: str) -> "Labels":
        if handle_invalid == "error" and self.faults.any():
            raise unusable_rows_error(count_faults(self.faults), features)
        return self

    def to_arrow(self) -> list[pa.Array]:
        """Prediction, confidence and reason, with nulls where they do not apply."""
        unusable = self.faults != Fault.NONE
        reasons = pa.array([fault.reason for fault in Fault]).take(self.faults)
        return [pa.array(self.prediction, mask=unusable), pa.array(self.confidence, mask=unusable), reasons]


def ids_by_falling_size(sizes: Floats) -> Ints:
    """The public id of each of a method's clusters."""
    ids = np.empty(len(sizes), np.int32)
    ids[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    return ids
