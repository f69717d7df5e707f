"""What a warehouse or a lake holds, in a form that can be compared."""

from pathlib import Path

from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.store.lake.layout import run_tables


def contents(warehouse):
    """A digest of each run's rows in each table. As text, -0.0 is not 0.0."""
    parts = []
    for table, columns in run_tables(RELEASE).items():
        row = ", ".join(f't."{column}"' for column in columns if column != "run_id")
        text = f"replace(row({row})::VARCHAR, '-nan', 'nan')"  # Parquet may flip a NaN's sign.
        no_fillers = "WHERE blob_id IS NOT NULL" if table == "blobs" else ""
        parts.append(
            f"""SELECT r.name, '{table}', count(*), sum(hash({text}))::VARCHAR
                FROM internal.{table} AS t JOIN internal.runs AS r USING (run_id)
                {no_fillers} GROUP BY r.name"""
        )
    parts.append(
        """SELECT r.name, 'text', count(lines), sum(hash(lines))::VARCHAR
           FROM source_files JOIN runs AS r USING (run_id) GROUP BY r.name"""
    )
    with warehouse.stream_sql(" UNION ALL ".join(parts)) as rows:
        return {(name, table): rest for name, table, *rest in rows}


def files(lake):
    return {path for path in Path(lake.path).rglob("*") if path.is_file()}


def names(warehouse):
    return sorted(run["name"] for run in warehouse.runs())


def changes(report):
    return {run.name: run.change for run in report.runs}


def one_revision_each(lake):
    """Whether a program that reads every file sees each run once."""
    found = [path for path in files(lake) if path.parent.name.startswith("run_id=")]
    revisions = {(path.parent.name, path.name) for path in found}
    return len(revisions) == len(lake.runs())
