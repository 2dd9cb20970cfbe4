"""A fitted model as JSON and plain arrays. Nothing is pickled, so loading runs no code from the file."""

import dataclasses
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Arrays are cut into pieces, as Spark and Parquet dislike huge cells.
PIECE_BYTES = 8 * 2**20
_SCHEMA = pa.schema([("name", pa.string()), ("piece", pa.int32()), ("npy", pa.binary())])


def take_apart(fitted: Any) -> tuple[Any, pa.Table]:
    """The JSON outline of nested dataclasses, and a table of the arrays that it names."""
    pieces: list[dict[str, Any]] = []

    def outline(value: Any, name: str) -> Any:
        if dataclasses.is_dataclass(value):
            fields = {
                f.name: outline(getattr(value, f.name), f"{name}.{f.name}") for f in dataclasses.fields(value)
            }
            return {"type": type(value).__name__, "fields": fields}
        if isinstance(value, pa.Array):  # text: its bytes and their offsets
            encoded, lengths = "".join(value.to_pylist()).encode(), pc.binary_length(value).to_numpy()
            offsets = np.r_[0, np.cumsum(lengths)].astype(np.int64)
            return {
                "text": outline(np.frombuffer(encoded, np.uint8), name),
                "offsets": outline(offsets, f"{name}.offsets"),
            }
        if isinstance(value, np.ndarray):
            np.save(buffer := io.BytesIO(), value, allow_pickle=False)
            data = buffer.getvalue()
            for piece, start in enumerate(range(0, len(data), PIECE_BYTES)):
                pieces.append({"name": name, "piece": piece, "npy": data[start : start + PIECE_BYTES]})
            return {"array": name}
        return value.item() if isinstance(value, np.generic) else value

    return outline(fitted, "model"), pa.Table.from_pylist(pieces, _SCHEMA)


def put_together(outline: Any, arrays: pa.Table, types: Iterable[type]) -> Any:
    """The inverse of `take_apart`. Only the given dataclasses can be built."""
    type_named = {kind.__name__: kind for kind in types}
    pieces: dict[str, list[bytes]] = {}
    for row in arrays.sort_by("piece").to_pylist():
        pieces.setdefault(row["name"], []).append(row["npy"])

    def build(part: Any) -> Any:
        if not isinstance(part, dict):
            return tuple(part) if isinstance(part, list) else part
        if "text" in part:
            offsets, data = build(part["offsets"]), build(part["text"])
            text = pa.LargeStringArray.from_buffers(
                len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
            )
            text.validate(full=True)
            return text.cast(pa.string())
        if "array" in part:
            return np.load(io.BytesIO(b"".join(pieces[part["array"]])), allow_pickle=False)
        return type_named[part["type"]](**{name: build(value) for name, value in part["fields"].items()})

    return build(outline)
