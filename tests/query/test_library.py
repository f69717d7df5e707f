"""What every bundled query and relation promises."""

import re
from pathlib import Path

import pytest

from tfdbg_sql.query.library import bundled_queries
from tfdbg_sql.query.text import placeholders

PUBLIC = {query.name: query for query in bundled_queries() if not query.private}
QUERIES = [name for name, query in PUBLIC.items() if query.kind == "table"]
HEALTH = (
    "dtype rank shape element_count has_nonfinite nan_count pos_inf_count neg_inf_count neg_count "
    "zero_count pos_count min_value max_value mean variance value"
)
TENSOR = (
    "run tensor_id kind wall_time step iteration op_type op_name output_slot device_name file_path "
    f"line code execution_id function_name step_source forward_file_path forward_line {HEALTH}"
)
PROMISED = {
    "runs": "name path tags started_at mode tfdbg_run_id tensorflow_version file_version",
    "dump_files": "file bytes_consumed records_consumed",
    "source_files": "host_name file_path lines is_user_code",
    "stack_frames": "frame_id file_path line func code",
    "stacks": "stack_id depth frame_id",
    "devices": "device_id device_name",
    "graphs": "graph_id graph_name outer_graph_id",
    "graph_op_creations": "op_id graph_id op_name op_type stack_id file_path line",
    "graph_op_inputs": "op_id position input_name",
    "executions": "execution_id wall_time op_type graph_id stack_id step file_path line",
    "execution_inputs": "execution_id position tf_tensor_id",
    "execution_outputs": "execution_id position tf_tensor_id",
    "traces": f"tensor_id wall_time op_id output_slot {HEALTH}",
    "tensor_blobs": "blob_id content",
    "graph_id_events": "wall_time graph_id",
    "ingest_problems": "file byte_offset kind severity message",
    "tensors": TENSOR,
    "tensor_values": f"{TENSOR} elements",
}


@pytest.fixture(scope="module")
def installed(warehouse_of):
    return warehouse_of("log_of_zero")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_header_is_whole_and_true(installed, name):
    query = PUBLIC[name]
    assert query.title
    assert query.use or query.kind != "table"
    assert [p.name for p in query.params if not p.description] == []
    assert {p.name for p in query.params} == set(placeholders(query.sql))
    assert {p.type for p in query.params} <= {
        "RUN",
        "VARCHAR",
        "INTEGER",
        "BIGINT",
        "DOUBLE",
        "BOOLEAN",
    }
    needed = {column for group in query.needs for column in group}
    assert needed <= {*HEALTH.split(), "blob_id", "elements"}
    if query.kind != "scalar":
        columns = installed.describe_query(name).columns
        assert [column for column, text in columns.items() if not text] == []
        assert query.columns.keys() <= columns.keys()


def test_every_query_is_named_in_a_test():
    tests = Path(__file__).parent.parent
    words = {word for p in tests.rglob("test_*.py") for word in re.findall(r"\w+", p.read_text())}
    assert [name for name in QUERIES if name not in words] == []


def test_the_file_documents_itself(installed):
    uncommented = installed.sql(
        """
        SELECT view_name FROM duckdb_views()
        WHERE NOT internal AND schema_name = 'main' AND coalesce(comment, '') = ''
        UNION ALL
        SELECT table_name || '.' || column_name FROM duckdb_columns()
        WHERE NOT internal AND schema_name = 'main' AND coalesce(comment, '') = ''
        """
    )
    assert uncommented.tuples() == []
    macros = installed.sql(
        "SELECT function_name, comment FROM duckdb_functions() WHERE NOT internal"
    )
    comments = dict(macros.tuples())
    assert [name for name in QUERIES if not comments[name].startswith(PUBLIC[name].title)] == []


@pytest.mark.parametrize("relation", PROMISED)
def test_promised_columns_exist(installed, relation):
    columns = installed.sql(f"FROM {relation} LIMIT 0").columns
    assert {"run_id", *PROMISED[relation].split()} <= set(columns)
