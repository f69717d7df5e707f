"""Records a block or a script. A recorded program imports this, so it loads DuckDB only later."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfdbg_sql.dump.locations import StrPath
from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.record import folders, launch
from tfdbg_sql.record.settings import DEFAULT_MODE, MODES, Settings, StoppedAtHarm, notify
from tfdbg_sql.record.tags import git_tags

if TYPE_CHECKING:
    from tfdbg_sql.report.explanation import Explanation

__all__ = ["DEFAULT_MODE", "MODES", "check_destination", "record", "record_script"]


@dataclass
class Recording:
    """What a block recorded, once it has ended. All stays None if no TensorFlow op ran in it."""

    dump: Path | None = None
    run: str | None = None
    explanation: "Explanation | None" = None


@contextlib.contextmanager
def record(
    dump: StrPath | None = None,
    *,
    mode: str = DEFAULT_MODE,
    op_regex: str | None = None,
    stop_at_harm: bool = False,
    name: str | None = None,
    tags: Mapping[str, str] | None = None,
    db: StrPath | None = None,
    watch: bool = False,
    every: int | None = None,
) -> Iterator[Recording]:
    """Record what TensorFlow does in the block. Then ingest that, and print what came of it.

    Args:
        dump: The folder to record in. Default: a new one in `tfdbg-dumps`.
        mode: What to keep of each tensor.
        op_regex: Keep only the outputs of op types that begin with a match.
        stop_at_harm: Leave the block at the first harmful NaN or infinity.
        name: The run's name. Default: that of its folder.
        tags: Tags of the run.
        db: The warehouse. Default: `$TFDBG_SQL_DB`, or else `tfdbg.duckdb`.
        watch: Run at nearly full speed, and trace the first and last step and those before a harm.
        every: Trace each Nth step, and those before a harm.
    """
    launch.require_tensorflow()
    from tfdbg_sql.record.session import Session

    recording = Recording()
    if Session.current:
        notify("Already recording: this block is part of that recording.")
        yield recording
        return
    from tfdbg_sql.api.live import announced
    from tfdbg_sql.api.outcomes import outcome_of
    from tfdbg_sql.api.warehouse import Warehouse
    from tfdbg_sql.report.notebook import is_notebook
    from tfdbg_sql.report.outcome import print_outcome

    warehouse = Warehouse(db, notify=notify)
    check_destination(warehouse.path)
    all_tags = git_tags(Path.cwd()) | dict(tags or {})
    settings = Settings("", mode.upper(), op_regex, stop_at_harm, all_tags, watch, every)
    settings = replace(settings, dump=folders.choose(dump, "run"))  # Which may make the folder.
    folders.prepare(settings)
    announcement = contextlib.ExitStack()
    listing = announcement.enter_context(announced(warehouse.path, name))
    session = Session(replace(settings, folder_list=listing))

    def conclude(error: BaseException | None = None) -> None:
        with announcement:
            session.stop(error)
        recording.dump = session.folder
        if not recording.dump:
            folders.remove_if_empty(settings)
            notify("Nothing was recorded: the block ran no TensorFlow op.")
            return
        if not is_notebook():
            notify(f"Recorded in {recording.dump}")
        runs = warehouse.ingest(recording.dump, name=name).runs
        recording.run = next((r for r in runs if Path(r.path) == recording.dump), runs[0]).name
        outcome = outcome_of(warehouse, recording.run, with_curves=is_notebook())
        recording.explanation = outcome.explanation
        if is_notebook():
            from IPython.display import display

            display(outcome)
        else:
            print_outcome(outcome)

    try:
        session.start()
        with contextlib.suppress(StoppedAtHarm):
            yield recording
    except BaseException as ending:
        try:
            conclude(ending)
        except TfdbgSqlError as error:  # The program's own exception matters more.
            notify(f"error: {error}")
        raise
    conclude()


def record_script(
    script: str, arguments: Sequence[str], is_module: bool, dump: str | None, **options: Any
) -> tuple[launch.Outcome, str]:
    """Run a script or module in a process that records itself. Also returns the dump's folder.

    The options are those of `Settings`. The outcome's `folders` are those to ingest: the ones
    within them are left out.
    """
    launch.require_tensorflow()
    if not is_module and not Path(script).exists():
        raise TfdbgSqlError(f"there is no script {script}; for a module, use -m")
    file = Path(script).resolve()
    label, home = (script, Path.cwd()) if is_module else (file.stem, file.parent)
    options["tags"] = git_tags(home) | options["tags"]
    settings = replace(Settings("", **options), dump=folders.choose(dump, label))
    folders.prepare(settings)
    outcome = launch.run([*(["-m"] if is_module else []), script, *arguments], settings)
    if not outcome.folders:
        folders.remove_if_empty(settings)
    return replace(outcome, folders=folders.outermost(outcome.folders)), settings.dump


def check_destination(db: Path) -> None:
    """Refuses what cannot take a recording: better to hear that now than after the run."""
    from tfdbg_sql.api.warehouse import Warehouse
    from tfdbg_sql.store.locations import means_a_lake

    warehouse = Warehouse(db, wait=0)
    if means_a_lake(warehouse.path):
        raise TfdbgSqlError("a run cannot be recorded into a lake; name a file, and `export` that")
    with contextlib.suppress(NoWarehouseError, WarehouseLockedError):
        warehouse.runs()
