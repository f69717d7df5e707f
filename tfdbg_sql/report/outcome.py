"""The one screen with which a recording ends."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.explanation import Explanation
from tfdbg_sql.report.explanation_screen import print_explanation, section
from tfdbg_sql.report.findings import describe_place
from tfdbg_sql.report.json import plain
from tfdbg_sql.report.notebook import Shown
from tfdbg_sql.report.terminal import show
from tfdbg_sql.report.words import counted, file_name, number

_EXPLAINED = ("nonfinite", "raised")
_FINDINGS_SHOWN = 3
RECENT_STEPS = 10  # Whose mean loss is told, if the last batch's is not within this share of it:
_TYPICAL = 0.25


@dataclass(frozen=True, repr=False)
class Outcome(Shown):
    _panel = "outcome"

    explanation: Explanation
    losses: list[Row]  # For each split: the first and the last step, and their values.
    findings: list[Row]  # Those of `check` that `worth_telling` keeps.
    can_repro: bool
    training: Row  # The `curves` and their `marks`, which only a notebook shows.

    @property
    def ending(self) -> str:
        seen = self.explanation.seen
        return f"Seen {seen}." if seen else "The program ran to its end."

    def __repr__(self) -> str:
        return f"{self.explanation.run}: {self.explanation.verdict}. {self.explanation.reason}"

    def as_json(self) -> Row:
        faults = [finding for finding in self.findings if finding["severity"] != "info"]
        return dict(plain(self.explanation)) | {"losses": self.losses, "findings": faults}


def print_outcome(outcome: Outcome) -> None:
    report = outcome.explanation
    show(
        [*section("Ending", outcome.ending), *section("Loss", *map(loss_words, outcome.losses)), ""]
    )
    print_explanation(report)
    show(["", *section("Check", *_findings(outcome))])
    if outcome.can_repro:
        show(
            section("Repro", f"tfdbg-sql repro {report.run} DIR writes what was kept of that step.")
        )


def loss_words(row: Row) -> str:
    first, last = (
        f"{number(row[f'{end}_value'])} at step {row[f'{end}_step']:,}" for end in ("first", "last")
    )
    span = first if row["first_step"] == row["last_step"] else f"From {first} to {last}"
    mean = row.get("recent_mean")
    if mean and math.isfinite(mean) and abs(row["last_value"] - mean) > _TYPICAL * abs(mean):
        span += f" (one batch; the last {RECENT_STEPS} average {number(mean)})"
    return span if row["split"] == "train" else f"{span}, in validation"


def _findings(outcome: Outcome) -> Iterator[str]:
    headlines = [each for each in outcome.findings if not each["caused_by"]]
    further = [each for each in headlines if each["rule"] not in _EXPLAINED]
    if len(further) < len(headlines):
        yield "Failed on the above."
    elif not further:
        yield "Passed."
    firsts = {each["rule"]: each for each in reversed(further)}
    shown = [each for each in further if firsts[each["rule"]] is each][:_FINDINGS_SHOWN]
    for each in shown:
        place = describe_place(
            each | {"file_path": each["file_path"] and file_name(each["file_path"])}
        )
        yield f"{each['severity']}: {each['rule']}{place and f' at {place}'}. {each['message']}"
    unshown = (each for each in outcome.findings if each["rule"] not in (*_EXPLAINED, "flat_loss"))
    if more := [each for each in unshown if each not in shown]:
        causes = dict.fromkeys(each["caused_by"] for each in more)
        why = f", which may only follow from {' and '.join(causes)}" if all(causes) else ""
        yield f"`tfdbg-sql check` lists {counted(len(more), 'more finding')}{why}."
