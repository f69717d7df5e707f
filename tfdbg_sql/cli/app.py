"""The commands, and the one place where errors become a line and an exit status."""

import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from tfdbg_sql.cli import (
    check,
    demo,
    diff,
    doctor,
    explain,
    ingest,
    lake,
    query,
    record,
    runs,
    serve,
    shell,
    sql,
    tensor,
)
from tfdbg_sql.cli.terminal import say
from tfdbg_sql.errors import TfdbgSqlError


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
    """Ask questions of TensorFlow Debugger V2 dumps, in SQL."""


# In the order of the help page.
app.command(context_settings=record.CONTEXT_SETTINGS)(record.record)
app.command()(ingest.ingest)
app.command()(explain.explain)
app.command()(diff.diff)
app.command()(check.check)
app.command()(doctor.doctor)
app.command()(serve.serve)
# SQL may begin with a comment, which looks like an option.
app.command(context_settings={"ignore_unknown_options": True})(sql.sql)
app.command()(query.query)
app.command()(shell.shell)
app.command()(tensor.tensor)
app.command()(runs.runs)
app.command()(runs.tag)
app.command()(runs.rm)
app.command()(runs.compact)
app.command()(lake.export)
app.add_typer(lake.commands)
app.command()(demo.demo)
