"""The sentences on the rows and the inputs of a batch."""

from collections.abc import Sequence

from tfdbg_sql.analysis.explain.facts import Example, Sample
from tfdbg_sql.report.words import number

_MOST_LISTED = 6


def listed(noun: str, numbers: Sequence[int]) -> str:
    """Such as "rows 2, 5 and 7"."""
    *first, last = [f"{each:,}" for each in numbers[:_MOST_LISTED]]
    if more := len(numbers) - len(first) - 1:
        first, last = [*first, last], f"{more:,} more"
    return f"{noun}s {', '.join(first)} and {last}" if first else f"{noun} {last}"


def blamed_rows(examples: Sequence[Example]) -> str:
    return listed("row", [each["row"] for each in examples])


def bad_input(name: str, columns: Sequence[int], width: int) -> str:
    return f"`{name}`" + (f", {listed('column', columns)}" if len(columns) < width else "")


def example(guilty: Example) -> str:
    there = "" if guilty["data_row"] is None else f" (row {guilty['data_row']:,} of the data)"
    held = "; ".join(map(_sample, guilty["samples"]))
    return f"Row {guilty['row']:,}{there}{held and f': {held}'}"


def _sample(sample: Sample) -> str:
    name, count, extremes = sample["name"], sample["count"], sample["extremes"]
    shown = [
        f"{each!r:.40}" if isinstance(each, str) else number(each) for each in sample["values"]
    ]
    if count == len(shown):
        return f"{name} = {shown[0]}" if count == 1 else f"{name} = [{', '.join(shown)}]"
    if extremes is None:
        return f"{name} = [{', '.join(shown)}, ...]"
    low, high = map(number, extremes)
    span = f", all {low}" if extremes[0] == extremes[1] else f" from {low} to {high}"
    bad = f", and {sample['nonfinite']:,} not finite" if sample["nonfinite"] else ""
    return f"{name} has {count - sample['nonfinite']:,} values{span}{bad}"
