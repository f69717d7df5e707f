"""Gathers a run's explanation. The verdict itself was reached when the run was linked."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from tfdbg_sql.analysis.check.doctor import limits
from tfdbg_sql.query.runner import Runner
from tfdbg_sql.report.explanation_words import SEE_GROWTH
from tfdbg_sql.report.notebook import Shown


@dataclass(frozen=True)
class Place:
    """An op at one moment. A gradient op stands at the line of its forward op."""

    op_type: str | None
    op_name: str | None
    step: int | None
    iteration: int | None
    device_name: str | None
    file_path: str | None
    line: int | None
    code: str | None
    tensor_id: int | None
    function_name: str | None
    is_gradient: bool | None
    position: int  # Which input it is, or how far along the path.
    health: str | None  # What the tensor held, in words.
    note: str | None  # Why it was set aside, or is not known.
    layer: str | None = None  # The innermost that the user's code or model made.
    layer_path: str | None = None
    layer_class: str | None = None
    phase: str | None = None
    epoch: int | None = None
    rows: list[int] | None = None  # Of the origin: those of the batch that are to blame, from 0.
    data_rows: list[int] | None = None  # The same rows in the arrays that `fit` was given.


@dataclass(frozen=True)
class Explanation(Shown):
    _panel = "explanation"

    run: str
    verdict: Literal["found", "suspected", "raised", "clean", "unknown"]
    origin: Place | None
    path: list[Place]  # From the origin to the harm. A very long one has only its two ends.
    harmless: list[Place]
    caveats: list[str]
    cause: str | None
    reason: str
    harm: str | None
    advice: str | None  # How to record so as to be sure.
    inputs: list[Place]  # Of the origin.
    source: list[dict[str, Any]]  # The `line` and `text` around the origin's.
    growth: list[dict[str, Any]]  # Rows of `growth_before_nan`, before an overflow.
    error: dict[str, str] | None = None  # The `type` and `message` of what ended the program.
    examples: list[str] = field(default_factory=list)  # What each of the origin's rows holds.
    seen: str | None = None  # How far the run was seen; None if whole, and to its end.


def explain(runner: Runner, run: str) -> Explanation:
    [facts] = runner.sql("FROM main.origins WHERE run = $run", run=run)
    places: dict[str, list[Place]] = {"origin": [], "input": [], "path": [], "harmless": []}
    for row in runner.query("explain_nan", run=run):
        places[row["role"]].append(Place(**{f.name: row[f.name] for f in fields(Place)}))
    origin = places["origin"][0] if facts["cause"] else None
    place = {"path": facts["file_path"], "line": facts["line"], "code": facts["code"]}
    may_have_grown = facts["cause"] in ("overflow", "variable", "other")
    has_sizes = runner.run_info(run)["mode"] in ("FULL_NUMERICS", "FULL_TENSOR")
    advice = facts["advice"]
    if facts["cause"] == "overflow" and not has_sizes and not advice:
        advice = SEE_GROWTH
    return Explanation(
        run=run,
        verdict=facts["verdict"],
        origin=origin,
        path=places["path"],
        harmless=places["harmless"],
        caveats=facts["caveats"] + limits(runner, run),
        cause=facts["cause"],
        reason=facts["reason"],
        harm=facts["harm"],
        advice=advice,
        inputs=places["input"],
        source=runner.query("_source_around", run=run, **place) if facts["line"] else [],
        growth=runner.query("growth_before_nan", run=run) if may_have_grown and has_sizes else [],
        error=facts["error_type"]
        and {"type": facts["error_type"], "message": facts["error_message"]},
        examples=facts["examples"],
        seen=facts["seen"],
    )
