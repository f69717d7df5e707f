"""Holds a candidate against the spread of the baseline's repeats."""

from collections.abc import Iterable
from typing import NamedTuple

from tfdbg_sql.analysis.compare.pair import Pair
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner


class Spread(NamedTuple):
    """The rows of `repeat_bands`."""

    bands: list[Row]

    @property
    def departure(self) -> Row | None:
        """The first that the candidate is outside of."""
        return next(filter(is_outside, self.bands), None)

    @property
    def verdict(self) -> str:
        if self.departure:
            return "different"
        return "incomparable" if self.first_gap else "equivalent"

    @property
    def first_gap(self) -> Row | None:
        """The first stretch of the loss, or else of any signal, for which repeats are lacking."""
        losses = [band for band in self.bands if band["signal"] == "loss"]
        return next((band for band in losses or self.bands if band["distance"] is None), None)


def find_repeats(runner: Runner, asked: Iterable[str], others: list[str | None]) -> dict[str, int]:
    """The ids of the runs that have these names or tags, by name, but for the `others`."""
    asked = [asked] if isinstance(asked, str) else list(asked)
    runs, found = runner.chosen_runs((), {}) if asked else [], dict[str, int]()
    for text in asked:
        key, equals, value = text.partition("=")
        named = [run for run in runs if run["name"] == text]
        tagged = [r for r in runs if key in r["tags"] and (not equals or r["tags"][key] == value)]
        if not (named or tagged):
            raise TfdbgSqlError(f"no run has the name or tag {text!r}; `tfdbg-sql runs` lists them")
        found |= {run["name"]: run["run_id"] for run in named or tagged}
    found = {name: id_ for name, id_ in found.items() if name not in others}
    if asked and not found:
        raise TfdbgSqlError("a repeat must be another run than the baseline and the candidate")
    return found


def spread(pair: Pair, repeat_ids: list[int], found: Row) -> Spread | None:
    """None if the exact comparison, whose row is `found`, has the last word."""
    if not repeat_ids or found["verdict"] == "identical":
        return None
    among = {"repeat_ids": repeat_ids}
    for false in pair.sql("FROM internal.false_repeats($baseline_id, $repeat_ids)", **among):
        raise TfdbgSqlError(
            f"run {false['run']} is no repeat of the baseline: its {false['what']} differs"
        )
    if found["verdict"] == "different" and not found["is_drift"]:
        # Repeats that are seeded alike agree at first, and then so must the candidate.
        partings = pair.sql(
            "SELECT step FROM internal.divergences($baseline_id, $repeat_ids, "
            "p_known := [], p_rtol := $rtol, p_atol := $atol) WHERE verdict = 'different'",
            **among,
        )
        follows_training = found["split"] in ("evaluate", "predict", "call")
        if not any(follows_training or row["step"] <= found["step"] for row in partings):
            return None
    bands = pair.sql(
        "FROM internal.placed_bands($baseline_id, $candidate_id, $repeat_ids)", **among
    )
    return Spread(bands)


def is_outside(band: Row) -> bool:
    return bool((band["distance"] or 0) > 1)


def layers_against(spread: Spread, layers: list[Row]) -> list[Row]:
    """The rows of `layer_differences`, each with its layer's place in the bands."""
    firsts = {band["layer_path"]: band for band in spread.bands[::-1] if is_outside(band)}
    judged = {band["layer_path"] for band in spread.bands if band["distance"] is not None}
    blank = dict.fromkeys(("first_step", "first_signal", "split"))
    blank |= dict.fromkeys(("output_error", "gradient_error", "update_error"))
    rows = []
    for row in layers:
        if row["status"] in ("added", "removed"):
            rows.append(row)
        elif band := firsts.get(row["layer_path"]):
            since = {"first_step": band["first_step"], "first_signal": band["signal"]}
            since["split"] = band["split"]
            rows.append(row | blank | since | {"status": "differs"})
        else:
            status = "equivalent" if row["layer_path"] in judged else "unseen"
            rows.append(row | blank | {"status": status})
    return rows
