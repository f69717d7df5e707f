"""Puts the findings of a run in order: each cause, and then what follows from it."""

from typing import Any

from tfdbg_sql.analysis.check.rules import SEVERITIES

Finding = dict[str, Any]

# What is certain comes first, and then what lies earlier on the way from the data to the update.
CAUSES = (
    *("frozen_value", "label_mismatch", "output_mismatch", "cut_gradient", "training_flag"),
    *("data_order", "input_scale", "regularization", "initialization", "learning_rate"),
    "linear_stack",
)
_ORDER = ("raised", "broadcast", *CAUSES, "nonfinite")
_LEAVE_ALONE = ("frozen_value", "cut_gradient", "training_flag")  # A variable is never written.
# For the rules whose rows have no `explains`.
_STALLS = ("zero_gradients", "unchanged_variable", "vanishing_gradients")
_EXPLAINS = {
    "broadcast": ("flat_loss", *CAUSES[-5:]),
    "nonfinite": (*_STALLS, "dead_units", "saturated_activation", "exploding_values"),
    "dead_units": _STALLS,
    "saturated_activation": _STALLS,
    "zero_gradients": ("unchanged_variable",),
    "vanishing_gradients": ("unchanged_variable",),
}


def in_order_of_cause(findings: list[Finding]) -> list[Finding]:
    """Turns each one's `explains` into the `caused_by` of others. The worst story comes first."""
    stories: list[tuple[Finding, list[str], list[Finding]]] = []
    for finding in sorted(findings, key=_precedence):
        explains = list(finding.pop("explains") or _EXPLAINS.get(finding["rule"], ()))
        told = (story for story in stories if _follows(finding, story[0], story[1]))
        if story := next(told, None):
            finding["caused_by"] = story[0]["rule"]
            story[2].append(finding)
        else:
            stories.append((finding, explains, [finding]))
    stories.sort(key=lambda story: min(map(_gravity, story[2])))
    return [finding for _, _, story in stories for finding in story]


def _follows(finding: Finding, cause: Finding, explains: list[str]) -> bool:
    """Most infos are remarks, and neither a cause nor a symptom."""
    is_left_alone = finding["rule"] == "unchanged_variable" and cause["rule"] in _LEAVE_ALONE
    is_symptom = finding["severity"] != "info" or finding["rule"] == "flat_loss" or is_left_alone
    is_earlier = cause["rule"] == "nonfinite" and (finding["step"] or 0) < (cause["step"] or 0)
    is_explained = cause["severity"] != "info" and finding["rule"] in explains
    return is_symptom and is_explained and not is_earlier


def _precedence(finding: Finding) -> int:
    order = (*_ORDER, *_EXPLAINS)
    is_users_cause = bool(finding["explains"])
    return (
        order.index(rule)
        if (rule := finding["rule"]) in order
        else len(order) * (not is_users_cause)
    )


def _gravity(finding: Finding) -> tuple[int, int]:
    """A NaN is reported only if it came before the exception, and so may have caused it."""
    turn = {"nonfinite": 0, "raised": 1}.get(finding["rule"], 2)
    return SEVERITIES.index(finding["severity"]), turn
