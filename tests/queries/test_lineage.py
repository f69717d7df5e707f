"""Edges are checked against the recorded values: numpy must get a tensor from its sources."""

from collections import defaultdict

import numpy as np
import pytest

from tfdbg_sql import TfdbgSqlError

ARITHMETIC = {
    "Mul": np.multiply,
    "AddV2": np.add,
    "Sub": np.subtract,
    "RealDiv": np.divide,
    "Tanh": np.tanh,
    "Square": np.square,
    "Placeholder": np.asarray,
}


def values_of(warehouse, run):
    rows = warehouse.sql("FROM tensor_values WHERE run = $run", {"run": run})
    known = (row for row in rows if row["elements"] is not None)
    return {r["tensor_id"]: (r["op_type"], np.reshape(r["elements"], r["shape"])) for r in known}


def first_tensor(warehouse, run, op_type, step):
    [(tensor_id,)] = warehouse.sql(
        "SELECT min(tensor_id) FROM tensors WHERE run = $run AND op_type = $type AND step = $step",
        {"run": run, "type": op_type, "step": int(step)},
    ).tuples()
    return tensor_id


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "step"),
    [("towers", 2), ("towers_eager", 2), ("accumulation_loop", 1), ("loop_v1", 0), ("loop_v2", 0)],
)
def test_tensor_edges_reproduce_the_values(warehouse_of, run, step):
    warehouse = warehouse_of(run)
    values, sources = values_of(warehouse, run), defaultdict(list)
    for edge in warehouse.query("tensor_edges", run=run, step=step):
        sources[edge["tensor_id"]].append(edge["source_tensor_id"])
    checked = 0
    for tensor_id, inputs in sources.items():
        op_type, value = values.get(tensor_id, (None, None))
        compute = ARITHMETIC.get(op_type)
        if compute and len(inputs) == getattr(compute, "nin", 1):
            expected = compute(*(values[source][1] for source in inputs))
            np.testing.assert_allclose(value, expected, rtol=1e-4, atol=1e-6)
            checked += 1
    assert checked >= 5


def test_a_variable_leads_from_one_step_to_the_next(warehouse_of):
    run = "log_of_zero_full_tensor"
    warehouse = warehouse_of(run)
    values = values_of(warehouse, run)
    before, after = (first_tensor(warehouse, run, "ReadVariableOp", step) for step in (2, 3))
    _, update = warehouse.query("upstream", run=run, tensor_id=after, depth=1)
    assert (update["kind"], update["step"], update["line"]) == ("variable", 2, 30)
    expected = values[before][1] - values[update["tensor_id"]][1]
    np.testing.assert_allclose(values[after][1], expected, rtol=1e-5)


def test_downstream_enters_a_function_and_leaves_it(warehouse_of):
    warehouse = warehouse_of("eager_mixed")
    start = first_tensor(warehouse, "eager_mixed", "Reciprocal", 4)
    rows = warehouse.query("downstream", run="eager_mixed", tensor_id=start, depth=20).dicts()
    assert (rows[1]["kind"], rows[1]["line"], rows[1]["step"]) == ("argument", 17, 4)
    assert {"result", "variable"} <= {row["kind"] for row in rows}
    assert all(row["has_nonfinite"] for row in rows)


def test_upstream_tells_two_calls_of_a_function_apart(warehouse_of):
    run = "nan_in_shared_function"
    warehouse = warehouse_of(run)
    start = first_tensor(warehouse, run, "AddV2", 3)
    rows = warehouse.query("upstream", run=run, tensor_id=start, depth=2)
    roots = [(r["depth"], r["iteration"], r["nan_count"]) for r in rows if r["op_type"] == "Sqrt"]
    assert roots == [(1, 1, 1), (2, 0, 0)]


@pytest.mark.slow
def test_upstream_crosses_a_pipeline(warehouse_of):
    run = "pipeline_blank_image"
    warehouse = warehouse_of(run)
    start = first_tensor(warehouse, run, "MatMul", 3)
    rows = warehouse.query("upstream", run=run, tensor_id=start, depth=2, steps=0)
    assert [row["step"] for row in rows if row["kind"] == "element"] == [6, 7]


def test_unknown_tensor_is_refused(warehouse_of):
    with pytest.raises(TfdbgSqlError, match="no tensor 7"):
        warehouse_of("log_of_zero").query("upstream", run="log_of_zero", tensor_id=7)


@pytest.mark.parametrize("run", ["backward_sqrt", "backward_sqrt_eager"])
def test_op_inputs_and_op_consumers(warehouse_of, run):
    warehouse = warehouse_of(run)
    op = "Sqrt" if run.endswith("eager") else "Sqrt_1"
    [source] = warehouse.query("op_inputs", run=run, op=op, line=23)
    assert (source["source_op_type"], source["source_line"]) == ("Sum", 16)
    takers = warehouse.query("op_consumers", run=run, op=op, line=23)
    assert {row["op_type"] for row in takers} == {"Mean", "SqrtGrad"}


def test_dataflow_says_how_each_edge_is_known(warehouse_of):
    rows = warehouse_of("nan_in_cond").sql(
        "SELECT DISTINCT kind, basis = 'recorded' FROM dataflow JOIN runs USING (run_id) "
        "WHERE name = 'nan_in_cond'"
    )
    inferred = {(kind, False) for kind in ("argument", "result", "branch", "saved")}
    assert set(rows.tuples()) == {("input", True), *inferred}


def test_variables_and_variable_history(warehouse_of):
    warehouse = warehouse_of("eager_variable")
    found = warehouse.query("variables", run="eager_variable").dicts()
    assert [(v["line"], v["read_ops"], v["write_ops"]) for v in found] == [(11, 1, 2), (12, 1, 2)]
    rows = warehouse.query("variable_history", run="eager_variable", line=12).dicts()
    assert [row["access"] for row in rows] == ["write"] + ["write", "read"] * 7
    bad = [(row["access"], row["step"], row["line"]) for row in rows if row["has_nonfinite"]]
    assert bad == [("write", 4, 35), ("read", 4, 17)]
    ops = warehouse.sql(
        "SELECT access FROM variable_ops JOIN runs USING (run_id) WHERE name = 'eager_variable'"
    )
    assert ops.tuples().count(("create",)) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "status"),
    [("dangling_v1", "never ran"), ("dangling_v1_cf2", "never ran"), ("dangling_v2", "ran")],
)
def test_unused_ops(warehouse_of, run, status):
    rows = warehouse_of(run).query("unused_ops", run=run)
    found = {(row["op_name"].rpartition("/")[2], row["status"]) for row in rows}
    assert found == {("unused_mask", status), ("never_fetched", status)}


def test_a_training_step_has_no_unused_ops(warehouse_of):
    assert warehouse_of("log_of_zero").query("unused_ops", run="log_of_zero").dicts() == []


@pytest.mark.parametrize("run", ["sequence_session", "sequence_session_v2"])
def test_edges_in_the_loop_of_a_session_keep_their_turn_and_say_so(warehouse_of, run):
    rows = warehouse_of(run).sql(
        """
        WITH made AS (FROM tensors WHERE run = $run)
        SELECT t.iteration, s.iteration, t.pos_inf_count = s.zero_count, e.basis
        FROM tensor_edges($run, 2) AS e JOIN made AS t USING (tensor_id)
        JOIN made AS s ON s.tensor_id = e.source_tensor_id
        WHERE t.op_type = 'Rsqrt' ORDER BY ALL
        """,
        {"run": run},
    )
    assert rows.tuples() == [(n, n, True, "inferred: by order of traces") for n in range(3)]


@pytest.mark.parametrize("run", ["loop_v2", "nan_in_while", "nan_in_cond", "eager_mixed"])
def test_diff_matches_on_every_edge_of_the_model(warehouse_of, run):
    warehouse = warehouse_of(run)
    [(run_id,)] = warehouse.sql("SELECT run_id FROM runs WHERE name = $run", {"run": run}).tuples()
    rows = warehouse.sql(
        """
        WITH links AS (FROM internal.node_links WHERE run_id = $id),
        nodes AS (SELECT unnest(op_ids) AS op_id, node_id FROM links)
        SELECT d.kind, bool_or(e.slot IS NOT NULL)
        FROM dataflow AS d JOIN nodes AS c USING (op_id) JOIN nodes AS p ON p.op_id = d.source_op_id
        LEFT JOIN internal.node_edges('links') AS e
            ON (e.consumer_id, e.producer_id, e.slot) = (c.node_id, p.node_id, d.source_slot)
        WHERE d.run_id = $id GROUP BY d.kind, d.op_id, d.source_op_id
        """,
        {"id": run_id},
    ).tuples()
    assert [kind for kind, is_matched_on in rows if not is_matched_on] == []
    assert len({kind for kind, _ in rows}) > 1
