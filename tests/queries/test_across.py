import pytest

from tfdbg_sql import TfdbgSqlError, Warehouse

pytestmark = pytest.mark.slow

SWEEP = [f"sweep_{number}" for number in range(1, 6)]
COMMITS = ["commit_1", "commit_2", "commit_3"]


@pytest.fixture(scope="module")
def history(tmp_path_factory, dumps):
    warehouse = Warehouse(tmp_path_factory.mktemp("across") / "history.duckdb")
    warehouse.ingest(*(dumps / name for name in SWEEP), tags={"study": "rate=varied"})
    warehouse.ingest(*(dumps / name for name in COMMITS), tags={"study": "prices", "ci": "yes"})
    return warehouse


@pytest.fixture
def ask(history):
    def rows(name, columns, **params):
        found = history.query(name, **params).dicts()
        return [tuple(row[column] for column in columns.split()) for row in found]

    return rows


def test_tags_choose_the_runs(ask):
    assert ask("run_health", "run") == [(name,) for name in SWEEP + COMMITS]
    assert ask("run_health", "run", tag="study=rate=varied") == [(name,) for name in SWEEP]
    with pytest.raises(TfdbgSqlError, match="no run has the tag study=typo"):
        ask("run_health", "run", tag="study=typo")


def test_run_health(ask):
    assert ask("run_health", "run step_count first_nonfinite_step verdict line", tag="ci") == [
        ("commit_1", 5, None, "clean", None),
        ("commit_2", 5, None, "clean", None),
        ("commit_3", 5, 2, "found", 17),
    ]


def test_origins_by_line(ask):
    rows = ask("origins_by_line", "line run_count op_types earliest_step runs")
    assert rows == [(17, 1, ["Log"], 2, ["commit_3"])]


def test_first_bad_run(ask):
    assert ask("first_bad_run", "run previous_run removed_lines added_lines") == [
        (
            "commit_3",
            "commit_2",
            ["target = tf.math.log1p(prices)"],
            ["target = tf.math.log(prices)  # plain log"],
        )
    ]


def test_op_across_runs(ask, history):
    losses = [float(history.tensor(name, "Mean", step=9)) for name in SWEEP]
    rows = ask("op_across_runs", "run tensor_count last_value", op="Mean", tag="study=rate=varied")
    assert rows == [(name, 10, loss) for name, loss in zip(SWEEP, losses, strict=True)]


def test_line_across_runs(ask):
    by_text = ask("line_across_runs", "run op_type line nonfinite_count", line="tf.math.log")
    assert by_text == [
        ("commit_1", "Log1p", 16, 0),
        ("commit_2", "Log1p", 17, 0),
        ("commit_3", "Log", 17, 1),
    ]
    by_number = ask("line_across_runs", "run op_type", line=17, file="fit_prices.py")
    assert by_number == [("commit_2", "Log1p"), ("commit_3", "Log")]


def test_divergence_by_run(ask):
    columns = "candidate verdict op_name step"
    rows = ask("divergence_by_run", columns, baseline="sweep_1", tag="study=rate=varied")
    assert rows == [(name, "different", "mul/x", 0) for name in SWEEP[1:]]


def test_outlier_runs(ask):
    rows = ask("outlier_runs", "run stands_out reason", tag="study=rate=varied")
    assert [row for row in rows if row[1]] == [rows[0]] == [("sweep_4", True, "magnitude")]
    assert ask("outlier_runs", "run stands_out reason", tag="ci")[0] == (
        "commit_3",
        True,
        "nonfinite",
    )


def test_op_count_changes(ask, history):
    sizes = [
        len(
            history.sql(
                f"FROM graph_op_creations JOIN runs USING (run_id) WHERE name = '{name}'"
            ).tuples()
        )
        for name in COMMITS
    ]
    rows = ask("op_count_changes", "function_name graph_count op_count op_change", tag="ci")
    assert [row[1:] for row in rows if row[0] == "train_step"] == [
        (1, sizes[0], None),
        (1, sizes[1], sizes[1] - sizes[0]),
        (1, sizes[2], 0),
    ]
