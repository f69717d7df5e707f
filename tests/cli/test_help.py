"""The help pages."""

import pytest
from typer.testing import CliRunner

from tfdbg_sql.cli.app import app


def help_of(*words):
    return CliRunner().invoke(app, [*words, "--help"], terminal_width=78).stdout


@pytest.mark.parametrize("group", [[], ["lake"]])
def test_no_summary_is_cut_off(group):
    summaries = help_of(*group).partition("Commands:\n")[2].splitlines()
    assert summaries
    assert [line for line in summaries if line.endswith("...")] == []


@pytest.mark.parametrize(
    "usage", ["diff BASELINE CANDIDATE", "check [RUN]...", "record SCRIPT [ARG]..."]
)
def test_arguments_are_written_as_in_a_manual(usage):
    command, arguments = usage.split(" ", 1)
    assert help_of(command).splitlines()[0] == f"Usage: tfdbg-sql {command} [OPTIONS] {arguments}"
