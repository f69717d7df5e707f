"""What has been read, from where, and what was wrong with it."""

from tfdbg_sql.store.tables.columns import table

table(
    "settings",
    "Facts about the warehouse itself, such as which query library is installed.",
    ("key", "VARCHAR", "Name of the fact."),
    ("value", "VARCHAR", "The fact."),
    of_runs=False,
)

table(
    "runs",
    "One recorded program run.",
    ("name", "VARCHAR", "Unique name."),
    ("path", "VARCHAR", "Folder of the earliest file set."),
    ("tags", "MAP(VARCHAR, VARCHAR)", "Labels from the user and the recorder."),
    ("started_at", "TIMESTAMP", "When recording began, in UTC."),
    ("tfdbg_run_id", "VARCHAR", "TensorFlow's id of the run."),
    ("tensorflow_version", "VARCHAR", "The version that wrote the dump."),
    ("file_version", "VARCHAR", "The version of the dump's format."),
    ("status", "VARCHAR", "complete, or partial while an ingest has not finished."),
    ("user_code", "VARCHAR[]", "Patterns of paths that count as the user's code."),
    ("library_code", "VARCHAR[]", "Patterns of paths that count as library code."),
    ("mode", "VARCHAR", "Derived: the tensor debug mode of most of the records."),
    ("trace_count", "BIGINT", "Derived: number of traces."),
    ("execution_count", "BIGINT", "Derived: number of executions."),
    ("link_version", "INTEGER", "Version of the rules that made this run's links."),
    ("wording", "VARCHAR", "Digest of the sentences in which its verdict is stored."),
    ("seen", "VARCHAR", "Derived: how far the program was seen; NULL if whole, and to its end."),
    (
        "epochs",
        "BIGINT[][]",
        "Derived: the first step, the last step and the number of each epoch.",
    ),
)

table(
    "file_sets",
    "The up to six files that one process wrote.",
    ("set_id", "BIGINT", "Position of the file set's first byte; later sets are higher."),
    ("folder", "VARCHAR", "Where the files were last seen."),
    ("prefix", "VARCHAR", "What their names share."),
    ("tfdbg_run_id", "VARCHAR", "Run id in the metadata record."),
    ("started", "DOUBLE", "Wall time of the metadata record; with the id it identifies the set."),
)

table(
    "ledger",
    "How far each file has been read. It commits together with the rows.",
    ("file_id", "BIGINT", "Position of the file's first byte."),
    ("kind", "VARCHAR", "The file's suffix, such as graphs."),
    ("file", "VARCHAR", "Where the file was last seen."),
    ("size", "BIGINT", "Its size then; NULL if it was missing."),
    ("modified", "DOUBLE", "Its modification time then."),
    ("bytes_consumed", "BIGINT", "Where the next read begins."),
    ("records_consumed", "BIGINT", "Intact records before that point."),
    ("fingerprint", "VARCHAR", "Digest of both ends of the consumed bytes."),
)

PROBLEM = (
    ("event_id", "BIGINT", "Where in the dump the problem stands."),
    ("kind", "VARCHAR", "What sort of problem it is."),
    ("severity", "VARCHAR", "info, warning or error."),
    ("message", "VARCHAR", "The problem in words."),
)

table("problems", "Something wrong with the bytes of a file.", *PROBLEM)
