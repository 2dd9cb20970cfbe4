"""How the rows given to `assign` differ from those of the fit."""

from cluster_lib.runs.record import Record


def measure_drift(fit: Record, now: Record) -> Record:
    """`shift` is the share of rows that would have to change cluster to restore the fit's shares."""
    before, after = _shares(fit), _shares(now)
    return {
        "shift": round(sum(abs(after[one] - before.get(one, 0)) for one in after) / 2, 6),
        "unfamiliarShare": _unfamiliar_share(now),
        "unfamiliarShareInFit": _unfamiliar_share(fit),
        "clusters": [
            {"id": one, "share": round(share, 6), "shareInFit": round(before.get(one, 0), 6)}
            for one, share in after.items()
        ],
    }


def _shares(counts: Record) -> dict[int, float]:
    total = max(sum(one["rows"] for one in counts["clusters"]), 1)
    return {one["id"]: one["rows"] / total for one in counts["clusters"]}


def _unfamiliar_share(counts: Record) -> float | None:
    usable = max(counts["rows"] - counts["unusableRows"], 1)
    return round(counts["unfamiliarRows"] / usable, 6) if "unfamiliarRows" in counts else None
