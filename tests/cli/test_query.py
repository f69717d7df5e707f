import pytest

from tests.commands import answer, refusal, run
from tfdbg_sql import TfdbgSqlError, Warehouse


@pytest.fixture(scope="module")
def shared(warehouse_of):
    return warehouse_of("log_of_zero", "log_of_zero_curt", "unbuffered_sigkill")


def test_listing_needs_no_warehouse(warehouse):
    listed = {row["name"]: row for row in answer(warehouse, "query")}
    assert listed["nan_by_op_type"]["params"] == ["run", "top"]
    assert "tensors" not in listed and "tensors_of" not in listed
    assert "top INTEGER = 20" in run(warehouse, "query", "nan_by_op_type", "--describe").stdout


def test_a_description_follows_like(shared):
    columns = answer(shared, "query", "loop_values", "--describe")["columns"]
    assert columns["mean"] == "Mean of the finite elements."
    assert list(columns)[:3] == ["step", "iteration", "op_name"]


def test_the_newest_run_is_taken_and_named(shared):
    newest = shared.runs().dicts()[-1]["name"]
    done = run(shared, "query", "run_summary", "--format", "csv")
    assert f"Using the newest run, {newest}\n" in done.stderr
    assert done.stdout.splitlines()[1].startswith(f"{newest},")


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("log_of_zero_curt", "(CURT_HEALTH) recorded no nan_count"),
        ("unbuffered_sigkill", "rows may be missing"),
    ],
)
def test_an_answer_in_doubt_comes_with_a_warning(shared, name, warning):
    assert warning in run(shared, "query", "nan_by_op_type", "-p", f"run={name}").stderr
    assert run(shared, "query", "nan_by_op_type", "-p", "run=log_of_zero").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nan_by_optype"], "did you mean 'nan_by_op_type'"),
        (["nan_by_op_type", "-p", "run=log_of_zer"], "did you mean 'log_of_zero'"),
        (["nan_by_op_type", "-p", "top=many"], "top must be a whole number"),
        (["nan_by_op_type", "-p", "tpo=1"], "it takes run, top"),
        (["_tensors_of"], "no saved query"),
        (["op_history"], "-p op=VALUE"),
        (["--queries", "absent"], "not a folder"),
    ],
)
def test_mistakes_get_one_line(shared, arguments, complaint):
    assert complaint in refusal(shared, "query", *arguments)


def test_a_users_own_queries(shared, tmp_path, monkeypatch):
    (tmp_path / "bare query.SQL").write_text(
        "SELECT count(*) AS n FROM op_history($run, $op)\r\nWHERE step >= $first;\r\n", "utf-16"
    )
    (tmp_path / "doubled.sql").write_text(
        "-- title: Twice\r\n-- param: x DOUBLE = 0.25 | A number.\r\nSELECT 2 * $x AS y",
        "utf-8-sig",
    )
    (tmp_path / "._doubled.sql").write_bytes(b"\0\5\26\7")
    monkeypatch.setenv("TFDBG_SQL_QUERIES", str(tmp_path))
    assert [row["name"] for row in answer(shared, "query")[-2:]] == ["bare query", "doubled"]
    params = ["-p", "run=log_of_zero", "-p", "op=Log", "-p", "first=5"]
    assert answer(shared, "query", "bare query", *params) == [{"n": 3}]
    assert answer(shared, "query", "doubled") == [{"y": 0.5}]


@pytest.mark.parametrize(
    ("name", "text"),
    [("broken", "SELEC 1"), ("empty", ""), ("op_counts", "SELECT 1"), ("p", "-- param: x\nFROM y")],
)
def test_a_users_broken_file_is_named(shared, tmp_path, name, text):
    (tmp_path / f"{name}.sql").write_text(text)
    assert f"{name}.sql" in refusal(shared, "query", name, "--queries", tmp_path)


@pytest.mark.parametrize(("op", "warns"), [("Log", False), ("log_typo", True)])
def test_an_op_that_the_run_lacks_is_named(shared, op, warns):
    done = run(shared, "query", "op_history", "-p", "run=log_of_zero", "-p", f"op={op}")
    assert ("has no op named" in done.stderr, "(no rows)" in done.stdout) == (warns, warns)


def test_a_description_is_the_same_without_a_warehouse(shared, warehouse):
    words = "query", "nonfinite_by_step", "--describe"
    assert answer(warehouse, *words) == answer(shared, *words)
    assert not warehouse.path.exists()


def test_a_query_may_have_the_name_of_a_private_part(shared, tmp_path):
    (tmp_path / "_step_span.sql").write_text("SELECT 7 AS mine")
    own = Warehouse(shared.path, queries=[tmp_path])
    assert own.query("_step_span").tuples() == [(7,)]
    assert own.diff("log_of_zero", "log_of_zero").verdict == "identical"
    (tmp_path / "op_counts.sql").write_text("SELECT 7")
    with pytest.raises(TfdbgSqlError, match="has the name of a built-in query"):
        own.queries()
