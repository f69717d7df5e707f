"""How far a run was seen, if not whole and to its end."""

from tfdbg_sql.analysis.explain.coverage import Coverage
from tfdbg_sql.analysis.explain.facts import Extent
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.store.sql_text import quote

_ENDED_WELL = (None, "exited with status 0")
_OF_TENSORS = "internal.file_of(event_id) - internal.set_of(event_id) < 2"  # A set's first files.


def extent_of(
    program: Program, coverage: Coverage, is_clean: bool, last_step: int | None
) -> Extent | None:
    """`last_step` is that of an exception, if it is known."""
    notes = coverage.notes
    extent = Extent(cut=None, ending=notes.get("ending"), last_step=None, is_filtered=False)
    if died := program.rows("error_type, step", "death_links"):
        extent["cut"] = "interrupted" if died[0][0] == "KeyboardInterrupt" else "raised"
        extent["last_step"] = died[0][1] if last_step is None else last_step
    elif "failed" in notes:
        extent["cut"] = "recorder_failed"
    elif "stopped_at_harm" in notes:
        extent["cut"] = "stopped"
    elif "finished" not in notes and (notes or program.rows("1", "problems", "kind = 'torn_tail'")):
        extent["cut"] = "killed"
    elif program.rows("1", "problems", f"kind = 'torn_tail' AND {_OF_TENSORS}"):
        extent["cut"] = "torn"
    elif extent["ending"] not in _ENDED_WELL:
        extent["cut"] = "exited"
    if extent["cut"] not in (None, "torn") and not died:  # The other files of a torn one go on.
        [(extent["last_step"],)] = program.sql(f"FROM internal.last_step({program.run_id})")
    if notes:
        extent["is_filtered"] = bool(notes.get("op_regex"))
    elif is_clean:  # TensorFlow does not note its filter, and to infer it takes time.
        [(name,)] = program.rows("name", "runs")
        extent["is_filtered"] = bool(program.sql(f"FROM internal.doctor_op_filter({quote(name)})"))
    return extent if extent["cut"] or extent["is_filtered"] else None
