"""The report of `diff`: the facts of a comparison, put into words."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.diff_sentences import sentence
from tfdbg_sql.report.notebook import Shown
from tfdbg_sql.report.words import counted, named_op, number

_SIGNALS = {
    "input": "the model's input",
    "target": "the targets",
    "output": "the output of {}",
    "trained": "the training of {}",
    "weight": "the norm of {}",
    "gradient": "the norm of the gradient of {}",
    "update": "the norm of the update of {}",
    "new_weight": "the norm of {} after its update",
    "final_weight": "the norm of {} at the end",
}
_SPLITS = {
    "validation": "validation",
    "evaluate": "evaluation",
    "predict": "prediction",
    "loop": "your own loop",
}


def op_or_result(row: Row) -> str:
    return "the call's result" if row["op_type"].startswith("__") else named_op(row)


def subject(origin: Row) -> str:
    """What differs, in the user's terms."""
    layer = origin["layer"] and f"layer {origin['layer']}"
    if not (signal := origin["signal"]):
        op = op_or_result(origin) + " of the gradient" * bool(origin.get("is_gradient"))
        what = f"{op} of {layer}" if layer else op
    elif signal in _SIGNALS:
        variable = (origin["signal_name"] or "").rpartition("/")[2].partition(":")[0]
        owners = (variable, layer) if variable or layer else ("the variables",)
        what = _SIGNALS[signal].format(" of ".join(filter(None, owners)))
    else:
        what = f"the {origin['signal_name']}"
    return f"{what} in {_SPLITS[origin['split']]}" if origin["split"] in _SPLITS else what


@dataclass(frozen=True)
class DiffReport(Shown):
    """What `diff` found. The fields are the keys of its JSON.

    `origin` is a place in the candidate. The lists hold rows of saved queries: those of ops of
    `op_changes`, `layers` of `layer_differences`, `changed_settings` of `setting_changes` and
    `bands` of `repeat_bands`. If the runs differ, so do `steps` of `error_by_step` and
    `model_steps` of `model_error_by_step`; and if in an op, `downstream` of `tensor_differences`.
    `unseen` says what the comparison cannot see, `is_whole` whether the runs are equally long, and
    `is_built_alike` whether Keras's own ops were compared.
    """

    _panel = "comparison"

    baseline: str
    candidate: str
    verdict: Literal["identical", "equivalent", "different", "incomparable"]
    origin: Row | None
    added_ops: list[Row]
    removed_ops: list[Row]
    changed_ops: list[Row]
    changed_source: list[Row]
    compared_by: str | None
    compared_count: int
    modes: dict[str, str | None]
    tensorflow_versions: dict[str, str | None]
    downstream: list[Row]
    steps: list[Row]
    caveats: list[str]
    layers: list[Row] = field(default_factory=list)
    changed_settings: list[Row] = field(default_factory=list)
    model_steps: list[Row] = field(default_factory=list)
    drift_step: int | None = None
    repeats: list[str] = field(default_factory=list)
    bands: list[Row] = field(default_factory=list)
    tolerances: dict[str, float | None] = field(default_factory=dict)
    step_counts: dict[str, int | None] = field(default_factory=dict)
    is_whole: bool = True
    is_built_alike: bool = True
    unseen: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """Whether the runs are identical or equivalent."""
        return self.verdict in ("identical", "equivalent")


def diff_report(comparison: Row) -> DiffReport:
    """The report of what `analysis.compare` found."""
    origin = comparison["origin"]
    words: Row = {k: list(map(sentence, comparison[k])) for k in ("caveats", "unseen", "notes")}
    words["origin"] = origin and origin | {"reason": sentence(origin["reason"])}
    return DiffReport(**comparison | words)


def headline(report: DiffReport) -> str:
    is_drift = report.origin and report.origin["cause"] == "drift"
    return "Different by drift" if is_drift else report.verdict.capitalize()


def basis(report: DiffReport) -> str:
    """What was compared, and how strictly."""

    def both(values: Mapping[str, Any], unit: str = "") -> str:
        old, new = (number(values[side]) or "unknown" for side in ("baseline", "candidate"))
        return new + unit if old == new else f"{old}{unit} in the baseline, {new} in the candidate"

    rtol, atol = report.tolerances["rtol"], report.tolerances["atol"]
    within = f", within rtol {number(rtol)} and atol {number(1e-6 if atol is None else atol)}"
    if report.bands:
        word = "Within" if report.passed else "Against"
        how = f"{word} the spread of {counted(len(report.repeats), 'repeat')}"
    elif report.compared_count:
        how = f"{report.compared_count:,} tensors compared by their {report.compared_by}"
        if layers := sum(row["status"] in ("same", "differs", "harmless") for row in report.layers):
            how = f"{counted(layers, 'layer')} and {report.compared_count:,} tensors compared"
        how += within
    elif report.verdict == "incomparable":
        how = "No tensors compared"
    else:
        how = f"Only scalars compared{within}"
    steps = both(report.step_counts, " step" + "s" * (report.step_counts["baseline"] != 1))
    return f"{how} ({steps}; {both(report.modes)}; TensorFlow {both(report.tensorflow_versions)})."


def layer_status(row: Row) -> str:
    if row["status"] == "differs":
        signal = row["first_signal"].replace("_", " ").replace("trained", "training")
        split = f" of {_SPLITS[row['split']]}" if row["split"] in _SPLITS else ""
        return f"{signal} differs from step {row['first_step']}{split}"
    words = {"harmless": "differs to no effect", "unseen": "not compared"}
    words["removed"] = "removed, or idle"  # Such as a Dropout that is not told to train.
    return words.get(row["status"], str(row["status"]))


def steps_to_show(report: DiffReport) -> list[Row]:
    """The course of the model's split, or else of the function, in which most differs."""
    rows = report.model_steps or report.steps
    key = "split" if report.model_steps else "function_name"
    counts: Counter[str | None] = Counter()
    for row in rows:
        counts[row[key]] += row["differing_count"] + row.get("undecided_count", 0)
    if "loop" in counts and report.origin and report.origin["split"] == "train":
        del counts["loop"]  # Its steps would be taken for those of the origin.
    most = max(counts, key=counts.__getitem__, default=None)
    shown = [row for row in rows if row[key] == most]
    # Repeats differ everywhere, so the error says nothing there.
    return [row | {"relative_error": None} for row in shown] if report.bands else shown
