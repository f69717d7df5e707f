"""The runs of a sweep side by side, the recipes of the manual, and the README's first example."""

import re
import runpy
import shutil
from pathlib import Path

import duckdb
import keras
import numpy as np
import pytest

import tfdbg_sql
from tests.record.dumps import recording
from tfdbg_sql import Warehouse
from tfdbg_sql.query.install import install
from tfdbg_sql.query.library import fingerprint

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
SETTINGS = {"a": (0.01, 4), "b": (0.05, 8), "c": (1e6, 4), "d": (1e7, 8)}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The warehouse, and the loss with which each run ended, as a callback saw it."""
    folder, last_losses = tmp_path_factory.mktemp("sweep"), {}
    for name, (rate, batch_size) in SETTINGS.items():
        keras.utils.set_random_seed(0)
        with recording(folder / "dumps" / name, tags={"team": "ours"}):
            model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, name="only")])
            model.compile(keras.optimizers.SGD(rate), "mse")
            x = X[:batch_size]  # With one batch an epoch, Keras's mean is the batch's loss.
            history = model.fit(x, x[:, :1], batch_size=batch_size, epochs=8, verbose=0).history
        last_losses[name] = history["loss"][-1]
    warehouse = Warehouse(folder / "sweep.duckdb")
    warehouse.ingest(folder / "dumps")
    return warehouse, last_losses


def test_findings_are_stored_anew_when_the_saved_queries_change(sweep, tmp_path):
    copy = Warehouse(shutil.copy(sweep[0].path, tmp_path))
    with duckdb.connect(copy.path) as connection:
        connection.execute(
            "UPDATE internal.settings SET value = 'old' WHERE key = 'library';"
            "UPDATE internal.answer_links SET library = 'old', answer = '[]';"
            "UPDATE internal.finding_links SET rule = 'old'"
        )
    firsts = [row["first_finding"] for row in copy.query("sweep")]
    assert firsts == ["none"] * 2 + ["learning_rate"] * 2
    stored = "SELECT count(*) FROM internal.answer_links WHERE library = $library"
    [before], [after] = (
        w.sql(stored, {"library": fingerprint()}).tuples() for w in (sweep[0], copy)
    )
    assert before == after != (0,)


def test_a_sweep(sweep):
    warehouse, last_losses = sweep
    rows = warehouse.query("sweep")
    assert rows.columns[:2] == ["run", "final_loss"]
    assert rows.columns[-2:] == ["batch_size", "optimizer.learning_rate"]
    assert {r["run"]: (r["optimizer.learning_rate"], r["batch_size"]) for r in rows} == SETTINGS
    np.testing.assert_allclose([r["final_loss"] for r in rows], list(last_losses.values()), 1e-6)
    outcomes = [(row["verdict"], row["first_finding"]) for row in rows]
    assert outcomes == [("clean", "none")] * 2 + [("found", "learning_rate")] * 2
    [message] = (row["message"] for row in warehouse.query("check_learning_rate", run="d"))
    assert re.match(r"One update changes the weights by \S{1,9} times their size", message)
    assert warehouse.sql(warehouse.query_sql("sweep")).columns == rows.columns
    assert warehouse.runs().pandas()["tags"][0]["team"] == "ours"

    [cause] = warehouse.query("failures_by_setting").tuples()
    assert cause == ("optimizer.learning_rate", ">= 1000000.0", 2, 2, 2, 0, 1)

    rates = warehouse.query("scalar_across_runs", name="learning_rate")
    assert [row["last_value"] for row in rates] == pytest.approx([s[0] for s in SETTINGS.values()])
    first = "SELECT sqrt(sum(gradient_norm ** 2)) FROM weight_steps WHERE step = 0"
    first += " GROUP BY run ORDER BY run"
    norms = [
        (row["first_gradient_norm"],) for row in warehouse.query("layer_across_runs", layer="only")
    ]
    np.testing.assert_allclose(norms, warehouse.sql(first).tuples())

    recipes = (ROOT / "docs" / "sql-recipes.md").read_text().partition("## Training")[2]
    recipes = re.findall(r"```sql\n(.*?)\n```", recipes.partition("\n## ")[0], re.DOTALL)
    assert all(len(sql) < 150 for sql in recipes)
    losses, gradients, ratios, finals = (
        warehouse.sql(sql.replace("'price'", "'a'")).tuples() for sql in recipes
    )
    assert losses[-1] == (7, pytest.approx(last_losses["a"]))
    assert gradients[0] == ("only", 0, pytest.approx(norms[0][0]))
    assert [(layer, 0 < ratio < 0.1) for layer, ratio in ratios] == [("only", True)]
    assert finals[:2] == [
        (0.01, "a", pytest.approx(last_losses["a"])),
        (0.05, "b", pytest.approx(last_losses["b"])),
    ]


def test_the_readme_shows_the_real_end_of_a_recording(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    with tfdbg_sql.record(tmp_path / "dump", name="price", db=tmp_path / "price.duckdb"):
        runpy.run_path(str(ROOT / "examples" / "price_model.py"))

    shown = re.findall(r"```console\n.*?\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[0]
    printed = capsys.readouterr().out
    assert re.search(".*".join(map(re.escape, shown.split("...\n"))), printed, re.DOTALL), printed


def test_a_table_of_the_users_keeps_a_name_that_a_later_relation_has(warehouse):
    warehouse.path.write_bytes(tfdbg_sql.api.upkeep.RELEASE.blank_file().read_bytes())
    with duckdb.connect(warehouse.path) as connection:
        connection.execute(
            """
            DROP VIEW scalars; CREATE TABLE scalars AS SELECT 7 AS mine;
            UPDATE internal.settings SET value = regexp_replace(value, '\\bscalars', 'gone')
            """
        )
        install(connection)

    assert warehouse.sql("FROM scalars").tuples() == [(7,)]
    assert not warehouse.query("scalar_across_runs")
