"""The sentences on how a program ended, and how far it was seen."""

from collections.abc import Iterator

from tfdbg_sql.analysis.explain.facts import Death, Extent, Facts
from tfdbg_sql.report.batch_words import blamed_rows
from tfdbg_sql.report.words import counted

_CUTS = {
    "killed": "the program {ending}",
    "exited": "the program {ending}",
    "interrupted": "the program was interrupted",
    "raised": "the program raised {error}",
    "stopped": "the recorder stopped the program",
    "recorder_failed": "the recorder failed",
    "torn": "the dump is cut short, as by a full disk",
}


def seen(facts: Facts) -> str | None:
    """Such as "up to step 12, where the program was interrupted"."""
    extent = facts.get("extent")
    if extent is None:
        return None
    parts = ["in some op types only"] if extent["is_filtered"] else []
    return ", and ".join([*parts, *_cut(extent, facts.get("death"))])


def cause_of_death(facts: Facts) -> str:
    return " ".join(_sentences(facts["death"], facts))


def error_line(death: Death) -> str:
    text = f"{death['type']}: {death['message']}" if death["message"] else death["type"]
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _cut(extent: Extent, death: Death | None) -> Iterator[str]:
    if extent["cut"]:
        ending = extent["ending"] or "was killed, or is still running"
        what = _CUTS[extent["cut"]].format(ending=ending, error=death and death["type"])
        step = extent["last_step"]
        then = "after which" if extent["cut"] == "killed" else "where"
        yield f"until {what}" if step is None else f"up to step {step:,}, {then} {what}"


def _sentences(death: Death, facts: Facts) -> Iterator[str]:
    if "outside" in death:
        noun, value, limit = death["outside"]
        guilty = facts.get("examples", []) if facts["verdict"] == "raised" else []
        holder = blamed_rows(guilty) + " has" if guilty else "the op was given"
        held = f"the {noun} {value}"
        if guilty[1:]:
            holder, held = f"{blamed_rows(guilty)} have", f"values out of range, such as {held}"
        things = f"{limit:,} classes" if noun == "label" else f"{limit:,} entries to look up"
        valid = f"there are {things}, from 0 to {limit - 1:,}"
        yield f"{holder.capitalize()} {held}, and {valid}."
    if "batch_rows" in death:
        now, before = death["batch_rows"]
        yield f"This batch has {counted(now, 'row')}, those before had {before:,}."
    yield error_line(death | {"message": death.get("first_message", death["message"])})
    if shapes := "outside" not in death and death.get("shapes"):
        yield f"The shapes of its inputs: {', '.join(map(str, shapes))}."
    if "first_message" in death:
        yield "The traceback has the error of a later op, which fails too and was quicker to."
