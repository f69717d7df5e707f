import csv
import io
import json
import os
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.commands import answer, refusal, run
from tfdbg_sql.report.table import write_table

ENDLESS = "FROM range(1_000_000_000_000)"


@pytest.fixture(scope="module")
def shared(warehouse_of):
    return warehouse_of("log_of_zero")


def start(warehouse, *arguments):
    command = [sys.executable, "-m", "tfdbg_sql", *arguments, "--db", warehouse.path]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_json_spells_out_non_finite_numbers_at_any_depth(shared):
    sql = r"""
        SELECT 'NaN'::DOUBLE AS a, [{'x': '-inf'::FLOAT}] AS b, MAP {1: 'inf'::DOUBLE} AS c,
               NULL AS d, 1.5 AS e, 2::HUGEINT AS f, 'a\x00'::BLOB AS g, DATE '2020-01-02' AS h
    """
    row = {"a": "NaN", "b": [{"x": "-Infinity"}], "c": {"1": "Infinity"}, "d": None}
    row |= {"e": 1.5, "f": 2, "g": r"a\x00", "h": "2020-01-02"}
    assert answer(shared, "sql", sql) == [row]
    assert json.loads(run(shared, "sql", sql, "--format", "jsonl").stdout) == row
    assert answer(shared, "sql", "-- a=b\nSELECT 1 WHERE false") == []


def test_csv_disarms_formulas_and_leaves_numbers_alone(shared):
    sql = """SELECT '=1+1' AS "@a", -1.5, '-2e3', '-2+3', '-inf'::DOUBLE, 'a,"b' || chr(10), NULL"""
    header, row = csv.reader(io.StringIO(run(shared, "sql", sql, "--format", "csv").stdout))
    assert header[0] == "'@a"
    assert row == ["'=1+1", "-1.5", "-2e3", "'-2+3", "-Infinity", 'a,"b\n', ""]


def test_piped_text_is_utf8_with_plain_line_ends(shared):
    command = [sys.executable, "-m", "tfdbg_sql", "sql", "--db", shared.path, "--format", "csv"]
    sql = "SELECT chr(233) AS a, 'x' || chr(13) AS b"
    output = subprocess.check_output(
        [*command, sql], env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert output == 'a,b\né,"x\r"\n'.encode()


def test_markdown_and_tables_keep_text_as_text(shared):
    sql = "SELECT 'a|<b>*' || chr(27) || '[red]' AS op_name, 12 AS n"
    assert run(shared, "sql", sql, "--format", "markdown").stdout.splitlines() == [
        "| op_name | n |",
        "| --- | --- |",
        r"| a\|\<b\>\*\\x1b\[red\] | 12 |",
    ]
    assert run(shared, "sql", sql).stdout.splitlines() == [
        "op_name           n",
        "---------------  --",
        r"a|<b>*\x1b[red]  12",
    ]


def test_a_table_is_fitted_to_a_terminal_and_says_how(monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("COLUMNS", "60")
    names, row = ["code", "file_path", "mean", "n"], ("x" * 99, "/a" * 50 + "/b.py", None, 123456)
    write_table(names, [row, row], screen := Terminal())
    assert screen.getvalue().splitlines()[2] == f"{'x' * 24}…  …a{'/a' * 9}/b.py  123456"
    remarks = capsys.readouterr().err
    assert "was cut" in remarks and "NULL in every row: mean" in remarks
    write_table(names, [row], screen := Terminal())
    assert screen.getvalue().splitlines()[2:] == ["mean       NULL", "n          123456"]


def test_parquet_goes_to_a_file_or_a_pipe(shared, tmp_path):
    sql = "SELECT range AS n FROM range(100000)"
    run(shared, "sql", sql, "--out", tmp_path / "rows.parquet")
    piped = run(shared, "sql", sql, "--format", "parquet").stdout_bytes
    for source in tmp_path / "rows.parquet", io.BytesIO(piped):
        assert pq.read_table(source)["n"].to_pylist() == list(range(100000))


def test_a_failed_query_spoils_no_file(shared, tmp_path):
    (out := tmp_path / "rows.csv").write_text("precious")
    late = "SELECT if(range < 500000, range, error('late')) FROM range(600000)"
    assert "late" in refusal(shared, "sql", late, "--out", out)
    assert (out.read_text(), list(tmp_path.iterdir())) == ("precious", [out])
    assert "DuckDB database" in refusal(shared, "sql", "SELECT 1", "--out", shared.path)


def test_parameters_from_a_file_and_standard_input(shared, tmp_path):
    sql = "SELECT step, $t AS t FROM tensors\r\nWHERE run = $r AND op_name = 'Log' AND step > $s;"
    (tmp_path / "q.sql").write_text(sql, encoding="utf-16")
    params = ["-p", "r=log_of_zero", "-p", "s=6", "-p", "t=007='"]
    expected = [{"step": 7, "t": "007='"}]
    assert answer(shared, "sql", "-f", tmp_path / "q.sql", *params) == expected
    piped = run(shared, "sql", "-", *params, "--format", "json", input=sql)
    assert json.loads(piped.stdout) == expected


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "either SQL or a file"),
        ([" "], "no SQL"),
        (["SELEC 1"], "syntax error"),
        (["SELECT nan_cont FROM tensors"], "nan_count"),
        (["SELECT $a"], "-p a=VALUE"),
        (["SELECT 1", "-p", "a=1"], "no $a"),
        (["SELECT $a", "-p", "a"], "NAME=VALUE"),
        (["-- only a comment"], "no SQL"),
        (["--formt"], "no option --formt"),
        (["DELETE FROM internal.runs"], "--write"),
        (["-f", "absent.sql"], "cannot read absent.sql"),
        (["SELECT 1", "--out", "absent/rows.csv"], "cannot write absent/rows.csv"),
    ],
)
def test_mistakes_get_one_line(shared, arguments, complaint):
    assert complaint in refusal(shared, "sql", *arguments)


def test_rows_stream_and_a_closed_pipe_is_quiet(shared):
    with start(shared, "sql", ENDLESS, "--format", "jsonl") as process:
        assert process.stdout.readline() == '{"range": 0}\n'
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.slow
def test_ctrl_c_exits_with_130(shared):
    with start(shared, "sql", ENDLESS) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 130)


def test_the_shell_runs_macros_and_is_read_only(shared):
    def shell(sql):
        command = [sys.executable, "-m", "tfdbg_sql", "shell", "--db", shared.path, "--", "-json"]
        return subprocess.run(command, input=sql, capture_output=True, text=True)

    top = shell("FROM nan_by_op_type('log_of_zero', p_top := 1);")
    assert (
        json.loads(top.stdout) == shared.query("nan_by_op_type", run="log_of_zero", top=1).dicts()
    )
    refused = shell("DELETE FROM internal.runs;")
    assert refused.returncode and "read-only" in refused.stderr


def test_a_table_too_wide_for_the_terminal_says_once_what_every_row_holds(monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setenv("COLUMNS", "20")
    write_table(["turn", "file_path", "line"], [(0, "train.py", 6), (1, "train.py", 6)], screen)
    assert screen.getvalue().splitlines() == [
        "turn",
        "----",
        "   0",
        "   1",
        "In every row: file_path=train.py, line=6",
    ]
