"""`why_not_run`, and the reasons that other answers take from it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import refusal, run
from tests.queries import skipping
from tests.scenarios import marked_line
from tfdbg_sql import Warehouse

SEEDS = 2
# With each, the least share of the ops that get an answer. A health mode cannot see integers.
SETUPS = {
    "tensorflow-function-FULL_HEALTH": 0.5,
    "tensorflow-v1-FULL_TENSOR": 0.8,
    "tensorflow-v2-FULL_TENSOR": 0.9,
    "ours-function-FULL_NUMERICS": 1,
}


def line_of(marker):
    return marked_line("skipped_ops.py", marker)


def ask(warehouse_of, dump, **choice):
    [row] = warehouse_of(dump).query("why_not_run", run=dump, **choice)
    return row


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "reason", "run_count", "words"),
    [
        ("product", "ran", 12, "It ran 12 times."),
        ("warm_up", "ran", 1, "It ran once."),
        (
            "clipped",
            "branch_not_taken",
            0,
            "(`if tf.reduce_max(y) > 100.0:  # CLIP`) was never true.",
        ),
        ("third", "branch_not_taken", 0, "never chose branch 2."),
        ("retried", "empty_loop", 0, f"The loop at skipped_ops.py:{line_of('RETRY')} "),
        ("margin", "never_called", 0, "evaluate was traced, but never called."),
        ("update", "not_recorded", None, "AssignSubVariableOp leaves no trace"),
    ],
)
def test_each_reason(warehouse_of, op, reason, run_count, words):
    row = ask(warehouse_of, "skipped_ops", op=op)
    assert (row["reason"], row["run_count"]) == (reason, run_count)
    assert words in row["message"]


@pytest.mark.slow
def test_the_condition_is_an_op_that_one_can_ask_about(warehouse_of):
    dump = "skipped_ops_full_tensor"
    for marker, decider, turns in ("CLIPPED", "CLIP", 12), ("RETRIED", "RETRY", 12):
        row = ask(warehouse_of, dump, line=line_of(marker))
        assert row["condition_line"] == line_of(decider)
        history = warehouse_of(dump).query("op_history", run=dump, op=row["condition"])
        assert [tensor["value"] for tensor in history] == [0] * turns


def test_an_integer_op_is_not_called_skipped_where_only_floats_are_traced(warehouse_of):
    row = ask(warehouse_of, "skipped_ops", op="best")
    assert row["reason"] == "not_recorded" and "leaves out some dtypes" in row["message"]
    assert ask(warehouse_of, "skipped_ops_full_tensor", op="best")["run_count"] == 12


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "words"), [("evicted", "buffer"), ("filtered", "filter")])
def test_silence_proves_nothing_where_traces_are_missing(warehouse_of, variant, words):
    dump = f"skipped_ops_{variant}"
    row = ask(warehouse_of, dump, op="warm_up")  # It ran in the first step.
    assert row["reason"] == "not_recorded" and words in row["message"]
    assert warehouse_of(dump).query("why_not_run", run=dump).dicts() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dump", "reason"),
    [("dangling_v1", "unused"), ("dangling_v1_cf2", "unused"), ("dangling_v2", "ran")],
)
def test_only_a_session_prunes_a_traced_op(warehouse_of, dump, reason):
    for op in "unused_mask", "never_fetched":
        assert ask(warehouse_of, dump, op=op)["reason"] == reason


@pytest.mark.slow
@pytest.mark.parametrize("dump", ["log_of_zero", "outer_tape", "keras2_fit", "keras3_fit"])
def test_a_plain_training_skips_nothing(warehouse_of, dump):
    assert warehouse_of(dump).query("why_not_run", run=dump).dicts() == []


def test_the_shell_takes_the_op_by_position(warehouse_of):
    rows = warehouse_of("skipped_ops").sql(
        "SELECT reason FROM why_not_run('skipped_ops', 'retried')"
    )
    assert rows.tuples() == [("empty_loop",)]


@pytest.mark.slow
def test_other_answers_give_the_reason_in_place_of_nothing(warehouse_of):
    dump = "skipped_ops_full_tensor"
    shared, line = warehouse_of(dump), line_of("RETRIED")
    assert "was never true" in refusal(shared, "tensor", dump, "clipped")
    assert "never made a turn" in refusal(shared, "tensor", dump, "--line", line)
    for query, choice in ("loop_values", f"line={line}"), ("op_history", "op=retried"):
        done = run(shared, "query", query, "-p", f"run={dump}", "-p", choice)
        assert "has no tensors (empty_loop)" in done.stderr
    assert shared.query_caveats("op_history", run=dump, op="warm_up") == []


@pytest.mark.slow
@pytest.mark.parametrize("query", ["why_not_run", "tensors_at_line"])
def test_a_line_that_python_never_came_to(warehouse_of, query):
    shared, line = warehouse_of("skipped_ops"), line_of("PYTHON_IF")
    [caveat] = shared.query_caveats(query, run="skipped_ops", line=line)
    assert f"has no op at line {line}" in caveat


@pytest.mark.slow
def test_a_users_query_keeps_a_name_that_a_later_release_took(warehouse_of, tmp_path):
    (tmp_path / "why_not_run.sql").write_text("SELECT 7 AS mine")
    own = Warehouse(warehouse_of("skipped_ops").path, queries=[tmp_path])
    assert own.query("why_not_run").tuples() == [(7,)]
    assert "empty_loop" in own.query_caveats("op_history", run="skipped_ops", op="retried")[0]


@pytest.mark.slow
@pytest.mark.parametrize("setup", SETUPS)
def test_generated_programs_get_the_true_reason_or_none(warehouse, tmp_path, setup):
    command = [sys.executable, "-m", skipping.__name__, tmp_path, str(SEEDS), setup]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    warehouse.ingest(tmp_path)
    answered = []
    for seed in range(SEEDS):
        program = skipping.Program(seed)
        truth = program.answers(is_pruned=not setup.startswith("tensorflow-function"))
        named = warehouse.query("why_not_run", run=f"{setup}-{seed}", file=f"program_{seed}.py")
        given = {
            name: (row["reason"], row["condition_line"])
            for row in named
            if (name := row["op_name"].rpartition("/")[2]) in truth
        }
        for name, answer in given.items():
            is_unused_too = name in program.dangling and truth[name][0] != "ran"
            assert answer == truth[name] or (is_unused_too and answer == ("unused", None))
        # A Session's graph has no function that is never called.
        no_news = ("ran",) if "function" in setup else ("ran", "never_called")
        answered += [name in given for name, (reason, _) in truth.items() if reason not in no_news]
    assert sum(answered) >= SETUPS[setup] * len(answered) > 0
