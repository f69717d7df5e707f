"""What a run can and cannot answer."""

from tfdbg_sql.query.runner import Row, Runner

_FACTS = ("mode", "tensorflow_version", "trace_count", "execution_count")
# What else is only an info has no bearing on a verdict.
_LIMITING: tuple[str, ...] = (
    "op_filter",
    "no_user_code",
    "stopped_at_harm",
    "sampled",
    "replay_differs",
)
_LIMITING += ("training_failed",)


def examine(runner: Runner, run: str) -> Row:
    info = runner.run_info(run)
    return {
        "run": run,
        **{key: info[key] for key in _FACTS},
        "questions": runner.query("answerable", run=run),
        "findings": runner.query("doctor", run=run),
    }


def limits(runner: Runner, run: str) -> list[str]:
    """The messages of the findings that put a verdict on the run in doubt."""
    findings = runner.query("doctor", run=run)
    return [f["message"] for f in findings if f["severity"] != "info" or f["kind"] in _LIMITING]
