"""SQL that reads many of a lake's files as one relation."""

import re
from collections.abc import Sequence

from tfdbg_sql.store.lake.filesystem import checked_url
from tfdbg_sql.store.runs import RUNS_IN_VIEW
from tfdbg_sql.store.sql_text import literal, quote

# A SQL variable for the DuckDB shell, which lacks our file system: read the files as they lie.
UNCHECKED = "tfdbg_sql_unchecked"


def name_list(names: Sequence[str]) -> str:
    """DuckDB takes in one long string several times faster than a list."""
    return quote(" ".join(names))


def run_scan(root: str, folder: str, names: str, *, mixed: bool = False) -> str:
    """The files of a `name_list` that are in view. The first always is: a scan needs one."""
    wanted = f"regexp_matches(f, coalesce(getvariable('{RUNS_IN_VIEW}'), ''))"
    in_view = f"list_filter(string_split({names}, ' '), lambda f, i: i = 1 OR {wanted})"
    return _partitioned(root, _paths(root, f"{folder}/", in_view), "run_id", "INTEGER", mixed)


def text_scan(root: str, files: Sequence[str]) -> str:
    paths = _paths(root, "", f"string_split({name_list(files)}, ' ')")
    return _partitioned(root, paths, "text_id", "BIGINT", mixed=False)


def pack_scan(root: str, files: Sequence[str]) -> str:
    return f"read_parquet({_paths(root, '', literal(files))}, hive_partitioning = false)"


def if_narrowed(narrowed: str, otherwise: str) -> str:
    """One of two queries, by whether only some runs are in view. The other opens no file."""
    is_narrowed = f"getvariable('{RUNS_IN_VIEW}') IS NOT NULL"
    return f"FROM query(if({is_narrowed}, {quote(narrowed)}, {quote(otherwise)}))"


def _paths(root: str, folder: str, names: str) -> str:
    plain, checked = re.sub(r"([*?\[])", r"[\1]", f"{root}/"), checked_url(root)
    start = f"if(getvariable('{UNCHECKED}'), {quote(plain + folder)}, {quote(checked + folder)})"
    return f"list_transform({names}, lambda f: {start} || f)"


def _partitioned(root: str, paths: str, key: str, type_: str, mixed: bool) -> str:
    """The files as one relation, with the column that their folders' names hold."""
    read = f"read_parquet({paths}, union_by_name = {mixed}"
    if "=" not in root:  # This way DuckDB opens only the files of the runs asked for.
        return f"{read}, hive_partitioning = true, hive_types = {{{key}: '{type_}'}})"
    # DuckDB would take a folder such as `step=3` above the lake for the value of that column.
    value = f"regexp_extract(filename, {quote(key + '=(-?[0-9]+)/[^/]*$')}, 1)::{type_}"
    return f"(SELECT {value} AS {key}, * FROM {read}, hive_partitioning = false, filename = true))"
