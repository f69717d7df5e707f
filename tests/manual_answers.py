"""What each example of the manual must show. An example that is not here fails test_docs.py.

The answers follow from the programs. `demo` is examples/nan_in_training.py. `main` and `feature`
are two_towers.py and recommender.py, whose penalty on line 23 is a mean in place of a sum. `loop`
is Halley's method in basics/loop_v2.py, and `./dump` is of a program that was killed.
"""

_FIRST_DIFFERENCE = ["Different: feature against main", r"step 0\s+Mean .*\s+\S+recommender.py:23"]
_DIVERGENCE = r"error: divergence +\S+recommender.py:23, Mean, step 0"

# A command's exit status, and patterns that its output must hold.
COMMANDS = {
    "query sweep": (0, [r"^demo .* found +nonfinite"]),
    "ingest ./dump": (0, [r"^dump: .*FULL_HEALTH, 2,408 traces, 150 executions"]),
    "diff last_week today": (1, _FIRST_DIFFERENCE),
    "diff main feature": (1, _FIRST_DIFFERENCE),
    "diff baseline candidate --rtol 1e-3": (1, _FIRST_DIFFERENCE),
    "check today": (0, [r"^feature passed; 19 of 23 rules"]),
    "check feature --baseline main": (1, [_DIVERGENCE, "warning: new_ops"]),
    # The file turns the rule new_ops off.
    "check candidate --baseline baseline --config check.toml --junit check.xml": (
        1,
        [_DIVERGENCE, "feature failed with 1 error;"],
    ),
    "query check_dead_units": (0, [r"severity +message\n.*\n\(no rows\)", "newest run, feature"]),
    "query outlier_runs -p tag=sweep=lr": (
        0,
        [r"-\nloop +\S+ +true .*\n((main|feature) +\S+ +false .*\n){2}\Z"],
    ),
    "query nonfinite_by_line -p run=demo": (0, [r"nan_in_training.py +26 +5 +5 .*\[RealDiv\]"]),
    "sql FROM tensors WHERE nan_count > 0 LIMIT 5": (
        0,
        [r"nan_count.*\n-.*\n((demo|dump) .*\n){5}\Z"],
    ),
    # 176 tensors of `demo`, and 17 of `./dump`.
    "sql SELECT count(*) FROM tensors WHERE step = $step -p step=5": (0, [r"-\n +193$"]),
    "sql SELECT file, byte_offset, kind, message FROM ingest_problems": (
        0,
        [r"graph_execution_traces +\d+ +torn_tail"],
    ),
    "shell -- -c FROM nonfinite_by_op('demo', p_top := 3)": (
        0,
        [r"┤\n│ SelectV2/e .*\n│ SelectV2 .*\n│ truediv .*\n└"],
    ),
    "tensor loop next_x --iteration 2 --out value.npy": (0, ["iteration 2", "max_value 5.2799973"]),
}

# A query, or the first line of a recipe; an aggregate of its rows; and that aggregate's value.
QUERIES = {
    "FROM check_dead_units('demo')": ("count(*)", 0),  # It has no ReLU.
    "FROM first_divergence('baseline', 'candidate')": (
        "list((verdict, op_type, line, step))",
        [("different", "Mean", 23, 0)],
    ),
    "FROM outlier_runs(p_tag := 'sweep=lr')": ("list(run) FILTER (stands_out)", ["loop"]),
    "FROM origins": (
        "list((run, op_type, line, step) ORDER BY run) FILTER (verdict <> 'clean')",
        [("demo", "RealDiv", 26, 5), ("dump", "Log", 20, 20)],
    ),
    "FROM explain_nan('demo')": (
        "list(op_type ORDER BY role, position) FILTER (role IN ('input', 'origin'))",
        ["Sub", "Max", "RealDiv"],
    ),
    "FROM growth_before_nan('demo')": ("count(*)", 0),  # Its NaN is 0 / 0, and no overflow.
    "FROM upstream('demo', TENSOR_ID)": ("list(line ORDER BY line) FILTER (depth = 1)", [24, 25]),
    "FROM downstream('demo', TENSOR_ID, p_depth := 30)": (
        "list(DISTINCT line ORDER BY line) FILTER (line BETWEEN 26 AND 40)",
        [26, 30, 31, 32, 33, 40],
    ),
    "FROM tensor_edges('demo', 5)": (
        "list(position ORDER BY position) FILTER (tensor_id = TENSOR_ID)",
        [0, 1],
    ),
    "FROM op_inputs('demo', 'truediv')": (
        "list(source_op_type ORDER BY position) FILTER (op_name = 'truediv')",
        ["Sub", "Max"],
    ),
    "FROM op_consumers('demo', 'truediv')": (
        "list((op_type, line)) FILTER (source_op_name = 'truediv')",
        [("StridedSlice", 40)] * 2,
    ),
    "FROM variables('demo')": ("list(line ORDER BY line)", [18, 19]),
    "FROM variable_history('demo', p_line := 18)": (
        "list(step ORDER BY step) FILTER (access = 'write' AND line = 43)",
        [0, 1, 2, 3, 4, 5, 6],
    ),
    "FROM unused_ops('demo')": ("count(*)", 0),
    "FROM loop_values('loop')": (
        "(count(DISTINCT op_name) > 1, list(iteration) FILTER (op_name = 'while/next_x'))",
        (True, [0, 1, 2, 3, 4]),
    ),
    "FROM loop_values('loop', p_op := 'next_x')": (
        "list(round(value, 2))",
        [-6.53, 3.54, 5.28, 5.58, 5.58],
    ),
    "FROM bad_elements('loop', p_step := 0)": ("count(*)", 0),  # The method converges.
    "SELECT elements FROM tensor_values WHERE run = 'loop'": (
        "bool_or(round(elements[1], 4) = 5.5757)",  # The root.
        True,
    ),
    "FROM tensors_at_line('demo', 26, p_step := 5);": (
        "list((op_name, nan_count))",
        [("truediv", 8)],  # The eight hours of one thermometer.
    ),
    "SELECT coalesce(forward_line, line) AS at_line, min(step) AS first_step": (
        "first((at_line, first_step))",
        (26, 5),
    ),
    "SELECT step, op_name, zero_count / element_count AS zero_share": (
        "list((step, zero_share)) FILTER (op_name = 'truediv')",
        [(step, 0) for step in range(7)],
    ),
    "SELECT func, line, code FROM op_stack('demo', 'truediv');": (
        "list((func, line))[:3]",
        [("<module>", 51), ("train_step", 38), ("standardize", 26)],
    ),
    "SELECT t.op_name, t.line, t.nan_count, t.inf_count": (
        "list((op_name, nan_count, inf_count)) FILTER (line <= 26)",
        [("truediv", 8, 0)],
    ),
    "SELECT line, share, op_regex, saved_share FROM dump_size_by_line('demo', p_top := 3);": (
        "(count(*), first(line))",
        (3, 42),  # The gradients.
    ),
    "-- title: Ops whose output is mostly zero": (
        "list((line, tensor_count)) FILTER (op_name = 'gradient_tape/zeros')",
        [(42, 7)],
    ),
}
