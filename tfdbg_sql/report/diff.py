"""The report of `diff`: the facts of a comparison, put into words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.words import named_op

_SENTENCES = {
    # Why the origin is the first to differ.
    "call_result": "The call's result differs, and the dumps show no op within it that does.",
    "replaces": "It stands where the baseline has {op}.",
    "changed_constant": "A constant has changed.",
    "new_input": "It takes its input from {op}, which is new.",
    "lost_input": "In the baseline it took its input from {op}.",
    "other_variable": "The variable was given another value before this read.",
    "untraced_write": "The variable differs as this step begins. The runs parted before, perhaps "
    "in a step that was not traced.",
    "untraced_result": "This is the first result that differs. Its step was not traced in both "
    "runs, so to see the op, record them without --watch and --every.",
    "other_argument": "It was given another value.",
    "other_data": "The data differ: this is the first batch cut from them that shows it.",
    "other_draws": "It draws other random numbers: see that both runs set the same seed.",
    "unseen_inputs": "The dump does not show its input {inputs}, which may differ.",
    "unnamed_input": "It takes an input that the dump does not show, which may differ.",
    "equal_inputs": "Its inputs agree, so its attributes, its wiring or its kernel differ.",
    "similar_inputs": "Its inputs agree in their {compared_by}, though their values may not.",
    # Why the runs are incomparable.
    "no_tensors": "Run {run} holds no tensors.",
    "no_tensor_mode": "Run {run} was recorded in NO_TENSOR mode, which holds nothing to compare.",
    "replay_differs": "The traced steps of run {run} were run again with other random numbers or "
    "results, so their tensors are not the program's. Record without --watch and --every.",
    "steps_out_of_line": "One run has lost its first steps, so the steps of the two cannot be "
    "lined up.",
    "too_little_compared": "What could be compared agrees, but it stands for only {share:.0%} of "
    "the tensors of one run.",
    "nothing_in_common": "The runs ({modes}) recorded nothing in common of the same op in the "
    "same step.",
    # What a verdict does not cover.
    "same_run": "The run was compared with itself.",
    "blind_spot": "Only {measure} compared, so the values may {verdict}. "
    "`tfdbg-sql record SCRIPT` records magnitudes.",
    "unmatched_ops": "In one run, {share:.0%} of the tensors come from ops that have no recorded "
    "match in the other.",
    "ops_not_compared": "Ops were added or removed. Their own values have nothing to be compared "
    "with.",
    "other_steps": "The baseline has steps {old[first_step]} to {old[last_step]}, the candidate "
    "{new[first_step]} to {new[last_step]}. Those in common were compared.",
    "only_traced_steps": "Only the few steps that both runs traced were compared.",
    "traced_steps_and_results": "The few steps that both runs traced were compared, and of the "
    "others the scalar results.",
    "uncertain_match": "The match of this op between the runs is uncertain; `op_matches` has the "
    "evidence.",
    "one_sign": "Only one element changed its sign, which rounding alone can do to one near zero.",
    "rounding": "The error is as small as rounding. A larger --atol looks past it.",
    "last_executions": "The steps of run {run} count from the first that was kept, so they line up "
    "only with a run of the same length and ops.",
    "finding": "Run {run}: {message}",
}
# The words for the details that do not go into a sentence as they are.
_PHRASES: dict[str, Callable[[Any], str | None]] = {
    "op": lambda op: named_op(op) + (f" (line {op['line']})" if op["line"] else ""),
    "inputs": lambda names: " or ".join(f"`{name}`" for name in names),
    "modes": lambda modes: " and ".join(dict.fromkeys(map(str, modes))),
    "verdict": {"identical": "still differ", "different": "part earlier"}.get,
    "measure": {
        "counts": "counts of elements by sign and finiteness were",
        "finiteness": "whether each tensor is finite was",
        "shapes": "dtypes and shapes were",
    }.get,
}


@dataclass(frozen=True)
class DiffReport:
    """What `diff` found. The fields are the keys of its JSON.

    `origin` is a place in the candidate. The lists of ops hold rows of the saved query
    `op_changes`, `downstream` of `tensor_differences`, and `steps` of `error_by_step`. The
    last two are empty unless the runs differ.
    """

    baseline: str
    candidate: str
    verdict: Literal["identical", "different", "incomparable"]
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


def diff_report(comparison: Row) -> DiffReport:
    """The report of what `analysis.compare` found."""
    origin = comparison["origin"]
    words = {
        "origin": origin and origin | {"reason": _sentence(origin["reason"])},
        "caveats": [_sentence(caveat) for caveat in comparison["caveats"]],
    }
    return DiffReport(**comparison | words)


def _sentence(fact: Fact) -> str:
    phrases = {key: say(fact.details[key]) for key, say in _PHRASES.items() if key in fact.details}
    return _SENTENCES[fact.kind].format_map(fact.details | phrases)
