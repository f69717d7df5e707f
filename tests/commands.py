"""Runs commands inside the test's process."""

import json

from typer.testing import CliRunner

from tfdbg_sql.cli.app import app


def run(warehouse, *arguments, **options):
    command, *rest = map(str, arguments)
    words = [command, "--db", str(warehouse.path), *rest]
    return CliRunner().invoke(app, words, catch_exceptions=False, **options)


def answer(warehouse, *arguments):
    """The JSON of a command that must succeed."""
    done = run(warehouse, *arguments, "--format", "json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def refusal(warehouse, *arguments):
    """The one line of a command that must fail."""
    done = run(warehouse, *arguments)
    assert done.exit_code == 2, done.output
    [line] = done.stderr.splitlines()
    assert line.startswith("error: ")
    return line
