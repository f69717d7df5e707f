"""The rows of `layer_health`, as the colours of a map of layers against steps."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.heat import LARGE
from tfdbg_sql.report.words import Health, group_health, number, number_state, steps_in_words

MEASURES = {
    "output_size": "Output size",
    "gradient_norm": "Gradient norm",
    "update_ratio": "Update ratio",
}
_LEVELS = 8  # That the style sheet has.
_WORST_FIRST = ("nan", "inf", "bad", "large", "zero", "finite", "unknown")


class Cell(NamedTuple):
    state: str
    title: str
    row: Row | None  # None if it leads nowhere.


def layer_state(row: Row | None) -> Health:
    """How a layer's output is, or else its gradient, if that is worse."""
    output = group_health(row) if row else Health("unknown", "not recorded")
    if row is None or output.state not in ("finite", "unknown"):
        return output
    if number_state(row["gradient_norm"]):
        return Health("bad", f"gradient is {number(row['gradient_norm'])}")
    if not row["tensor_count"]:
        return Health("unknown", "not recorded")
    if row["magnitude"] is None:
        return output
    if row["magnitude"] >= LARGE:
        return Health("large", f"up to {number(row['magnitude'], 3)}")
    if row["magnitude"] == 0:
        return Health("zero", "all zeros")
    return Health(output.state, f"size {number(row['output_size'], 3)}")


def worst(states: Sequence[Health]) -> Health:
    return min(states, key=lambda health: _WORST_FIRST.index(health.state))


class LayerMap:
    """A cell's shade goes by the logarithm. The few extremes do not set the scale."""

    def __init__(self, layer_map: Mapping[str, Any]) -> None:
        rows, self._key = layer_map["cells"], layer_map["measure"]
        self.stretches = sorted({(row["step"], row["last_step"]) for row in rows})
        self._rows = {(row["layer_path"], row["step"]): row for row in rows}
        sizes: list[float] = sorted(
            r[self._key] for r in rows if 0 < (r[self._key] or 0) < math.inf
        )
        spared = len(sizes) // 100
        self.low, self.high = (sizes[spared], sizes[-1 - spared]) if sizes else (1.0, 1.0)
        shares = (level / _LEVELS for level in range(1, _LEVELS))
        self._bounds = [self.low ** (1 - share) * self.high**share for share in shares]
        self.levels = [f"level{level}" for level in range(_LEVELS)] if sizes else []
        self.states: set[str] = set()  # Those that were handed out, for the legend.

    def cells(self, layer_path: str) -> list[Cell]:
        cells = [self._cell(self._row(layer_path, *stretch)) for stretch in self.stretches]
        self.states.update(cell.state for cell in cells)
        return cells

    def _row(self, layer_path: str, step: int, last_step: int) -> Row | None:
        """Where an output is missing, its cell leads to the layer's page, which says why."""
        blank = {"step": step, "last_step": last_step, "tensor_count": 0, "output_size": None}
        return self._rows.get((layer_path, step), blank if self._key == "output_size" else None)

    def _cell(self, row: Row | None) -> Cell:
        if row is None:
            return Cell("absent", "", None)
        value, when = row[self._key], steps_in_words(row)
        if self._key == "output_size" and row["tensor_count"]:
            if row["nonfinite_count"] or value is None:
                health = group_health(row)
                return Cell(health.state, f"{when}: {health.words}", row)
        elif value is None:
            lack = "not recorded" if self._key == "output_size" else "not trained"
            return Cell("absent", f"{when}: {lack}", row)
        level = self.levels[bisect_right(self._bounds, value)] if 0 < value < math.inf else "zero"
        return Cell(number_state(value) or level, f"{when}: {number(value, 3)}", row)
