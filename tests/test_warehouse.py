import math

import numpy as np
import pytest
import sqlalchemy

from tfdbg_sql import TfdbgSqlError, Warehouse

NUMBERS = "FROM (VALUES (1, 'NaN'::DOUBLE), (2, NULL), (3, 0.5)) AS t(n, x)"


@pytest.fixture(scope="module")
def shared(warehouse_of):
    return warehouse_of("log_of_zero", "log_of_zero_no_tensor")


def test_results_keep_null_apart_from_nan(shared):
    result = shared.sql(NUMBERS)
    assert (len(result), result.columns) == (3, ["n", "x"])
    assert math.isnan(result.dicts()[0]["x"])
    assert result.tuples()[1:] == [(2, None), (3, 0.5)]
    assert result.arrow()["x"].null_count == 1
    arrays = result.numpy()
    assert arrays["n"].tolist() == [1, 2, 3]
    assert arrays["x"].mask.tolist() == [False, True, False]
    assert np.isnan(arrays["x"][0])


def test_pandas(shared):
    pytest.importorskip("pandas")
    frame = shared.sql(NUMBERS).pandas()
    assert frame["n"].tolist() == [1, 2, 3]
    assert frame["x"].isna().tolist() == [False, True, False]


def test_a_sum_is_an_integer_and_a_repeated_name_loses_no_column(shared):
    [row] = shared.sql(f"SELECT sum(n) AS a, 2 AS a, 3 AS a_1 {NUMBERS}")
    assert row == {"a": 6, "a_2": 2, "a_1": 3}
    assert type(row["a"]) is int


def test_parameters_are_values(shared):
    params = {"text": "'; --", "list": [1, 2], "blob": b"\0", "none": None, "x": np.float64(-0.5)}
    [row] = shared.sql("SELECT $text, $list, $blob, $none, $x", params).tuples()
    assert row == tuple(params.values())


def test_what_a_run_did_not_record_is_a_warning(shared):
    with pytest.warns(UserWarning, match="recorded no nan_count.*FULL_HEALTH") as caught:
        assert len(shared.query("nan_by_op_type", run="log_of_zero_no_tensor")) == 0
    assert caught[0].filename == __file__


def test_the_engine_holds_the_file_only_while_connected(warehouse, dumps):
    warehouse.ingest(dumps / "log_of_zero")
    engine = warehouse.engine()
    tensors = sqlalchemy.Table("tensors", sqlalchemy.MetaData(), autoload_with=engine)
    first = sqlalchemy.select(sqlalchemy.func.min(tensors.c.step)).where(tensors.c.nan_count > 0)
    with engine.connect() as connection:
        assert connection.scalar(first) == 5
    assert Warehouse(warehouse.path, wait=0).tag("log_of_zero", {"a": "b"}) == {"a": "b"}
    with warehouse.engine(write=True).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE notes AS SELECT 'mine'")
    assert warehouse.sql("FROM notes").tuples() == [("mine",)]


def test_a_wrong_run_name_is_an_error_in_plain_sql_too(shared):
    with pytest.raises(TfdbgSqlError, match="no run is named typo"):
        shared.sql("FROM nan_by_op_type('typo')")


def test_tags_that_are_numbers_find_their_run_again(warehouse, dumps):
    warehouse.ingest(dumps / "loop_v2", tags={"seed": 1, "lr": 0.1})
    tags = warehouse.tag("loop_v2", {"warm": True})
    assert tags == {"lr": "0.1", "seed": "1", "warm": "True"}
    assert len(warehouse.runs({"seed": 1, "warm": True})) == 1


def test_an_empty_path_is_not_the_current_folder(warehouse, dumps, monkeypatch):
    monkeypatch.chdir(dumps / "loop_v2")
    with pytest.raises(TfdbgSqlError, match="a path is empty"):
        warehouse.ingest("")


def test_the_default_file_is_that_of_the_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("TFDBG_SQL_DB", str(tmp_path / "named.duckdb"))
    assert Warehouse().path == tmp_path / "named.duckdb"
