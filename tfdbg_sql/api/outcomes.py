"""Gathers what is said of a run when its recording ends, and atop a report."""

import json

from tfdbg_sql.analysis.check.gate import worth_telling
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.outcome import RECENT_STEPS, Outcome

_TRAINING = {"curves": "scalar_curves", "marks": "training_marks"}
# Under `fit` a row stands for the steps since the one before, as with `steps_per_execution`.
_RECENT_LOSS = """
    WITH losses AS (
        SELECT step, value, max(step) OVER () - {steps} AS since,
               if(epoch IS NULL, 1, step - greatest(lag(step) OVER (ORDER BY step), since)) AS steps
        FROM internal.scalar_links WHERE {of_run} AND name = 'loss' AND split = 'train')
    SELECT if(sum(steps) = {steps} AND min(since) >= {steps}, sum(value * steps) / {steps}, NULL)
           AS recent_mean
    FROM losses WHERE step > since
"""


def outcome_of(warehouse: Warehouse, run: str, *, with_curves: bool = False) -> Outcome:
    with warehouse.open(quiet=True) as held:
        of_run = f"run_id = {held.run_info(run)['run_id']}"
        losses = held.sql(
            "SELECT split, first_step, first_value, last_step, last_value "
            f"FROM internal.scalar_totals WHERE {of_run} AND name = 'loss' ORDER BY split"
        )
        [recent] = held.sql(_RECENT_LOSS.format(of_run=of_run, steps=RECENT_STEPS))
        judged = held.sql(f"SELECT findings FROM internal.finding_links WHERE {of_run}").tuples()
        findings = json.loads(judged[0][0]) if judged else held.check(run)
        [(facts,)] = held.sql(f"SELECT facts FROM internal.origin_links WHERE {of_run}").tuples()
        return Outcome(
            held.explain(run),
            [row | recent if row["split"] == "train" else row for row in losses],
            worth_telling(findings),
            bool(json.loads(facts).get("kept")),
            {
                key: held.query(name, run=run).dicts()
                for key, name in _TRAINING.items()
                if with_curves
            },
        )


def circumstances(warehouse: Warehouse, run: str) -> Row:
    """Its row of `runs`, with the `versions` that it ran on."""
    info = warehouse.run_info(run)
    noted = warehouse.sql(
        "SELECT name[9:], value FROM internal.settings_of_runs "
        f"WHERE run_id = {info['run_id']} AND starts_with(name, 'version.') ORDER BY name"
    )
    return info | {"versions": {"tensorflow": info["tensorflow_version"], **dict(noted.tuples())}}
