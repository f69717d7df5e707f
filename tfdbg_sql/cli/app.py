"""The commands, and the one place where errors become a line and an exit status."""

import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tfdbg_sql.cli import analyses, demo, ingest, lake, query, record, runs, serve, sql, tensor
from tfdbg_sql.cli.usage import Command
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.terminal import say


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            # The reader has seen enough. Python's own last flush must not complain either.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(141) from None
        except KeyboardInterrupt:
            raise typer.Exit(130) from None
        except TfdbgSqlError as error:
            reason = str(error)
        except OSError as error:
            reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError:
            reason = "ran out of memory; ask for fewer rows or runs, or free some memory"
        say(f"error: {reason}")
        raise typer.Exit(2)


app = typer.Typer(
    cls=_Commands,
    name="tfdbg-sql",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tfdbg-sql {version('tfdbg-sql')}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Ask questions of TensorFlow Debugger V2 dumps, in SQL.

    Begin with `tfdbg-sql demo`, `tfdbg-sql record SCRIPT` or `tfdbg-sql ingest DUMP`.
    """


_SETTINGS: dict[object, dict[str, bool]] = {
    record.record: {"allow_interspersed_args": False},  # What follows the script is the script's.
    sql.sql: {"ignore_unknown_options": True},  # SQL may begin with a comment.
}
for command in (  # In the order of the help page.
    *(record.record, ingest.ingest, analyses.explain, analyses.repro, analyses.diff),
    *(analyses.check, analyses.doctor, serve.serve, sql.sql, query.query, sql.shell, tensor.tensor),
    *(runs.runs, runs.tag, runs.rm, runs.compact, lake.export, demo.demo),
):
    app.command(cls=Command, context_settings=_SETTINGS.get(command))(command)
app.add_typer(lake.commands)
