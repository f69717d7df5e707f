"""Holds a candidate against the spread of the baseline's repeats."""

from collections.abc import Iterable
from typing import NamedTuple

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner

FALSE_ALARMS = 0.01


class Spread(NamedTuple):
    """The rows of `repeat_bands`, and the first that the candidate is outside of."""

    bands: list[Row]
    departure: Row | None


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


def spread(runner: Runner, ids: dict[str, int], repeat_ids: list[int], found: Row) -> Spread | None:
    """None if the exact comparison, whose row is `found`, has the last word."""
    if not repeat_ids or found["verdict"] == "identical":
        return None
    if found["verdict"] == "different" and not found["is_drift"]:
        # Repeats that are seeded alike agree at first, and then so must the candidate.
        [first] = runner.sql(
            "SELECT bool_or(verdict = 'incomparable' OR verdict = 'different' AND step <= $step) "
            "AS varies FROM internal.divergences($baseline_id, $repeat_ids, p_known := [])",
            baseline_id=ids["baseline_id"],
            repeat_ids=repeat_ids,
            step=found["step"],
        )
        if not first["varies"]:
            return None
    bands = runner.sql(
        "FROM internal.placed_bands($baseline_id, $candidate_id, $repeat_ids, "
        "p_false_alarms := $rate)",
        **ids,
        repeat_ids=repeat_ids,
        rate=FALSE_ALARMS,
    )
    return Spread(bands, next((band for band in bands if band["distance"] > 1), None))


def layers_against(spread: Spread, layers: list[Row]) -> list[Row]:
    """The rows of `layer_differences`, each with its layer's place in the bands."""
    firsts = {band["layer_path"]: band for band in spread.bands[::-1] if band["distance"] > 1}
    judged = {band["layer_path"] for band in spread.bands}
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
