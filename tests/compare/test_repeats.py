"""`diff` against the spread of a baseline's repeats."""

import json

import numpy as np
import pytest
from keras import layers

from tests import commands
from tests.compare.models import fit

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def test_runs_that_are_not_seeded_alike_are_held_against_repeats(recorded, warehouse):
    for seed, name in enumerate(["base", "a", "b", "c", "d", "honest", "slow"]):
        with recorded(name, tags={"kind": "repeat"} if len(name) == 1 else {}):
            fit(seed=seed, epochs=2, rate=0.0005 if name == "slow" else 0.05)
    alone = warehouse.diff("base", "honest")
    assert (alone.origin["signal"], "--repeat" in alone.caveats[-1]) == ("weight", True)
    assert commands.answer(warehouse, "diff", "base", "honest", "--repeat", "kind")["verdict"] == (
        "equivalent"
    )
    assert warehouse.check("honest", baseline="base", repeats=["kind=repeat"]).passed

    options = [word for name in "abcd" for word in ("--repeat", name)]
    done = commands.run(
        warehouse, "check", "slow", "--baseline", "base", *options, "--format", "json"
    )
    assert (done.exit_code, json.loads(done.stdout)[0]["step"]) == (1, 0)
    origin = (report := warehouse.diff("base", "slow", repeats=list("abcd"))).origin
    assert (origin["cause"], origin["signal_name"], origin["step"]) == ("band", "learning_rate", 0)
    page = report._repr_html_()
    assert (page.count('class="band '), page.count('class="strip outside"') > 0) == (2, True)

    with recorded("frozen"):
        fit(lambda: layers.Dense(12, "relu", trainable=False), seed=8, epochs=2)
    origin = warehouse.diff("base", "frozen", repeats=["kind"]).origin
    assert (origin["layer"], origin["signal"]) == ("dense", "trained")

    with recorded("short"):
        fit(seed=9, rows=16)
    assert warehouse.diff("base", "honest", repeats=["a", "short"]).verdict == "incomparable"
    assert not warehouse.check("honest", baseline="base", repeats=["a"]).passed
    refusal = commands.refusal(warehouse, "diff", "base", "honest", "--repeat", "slow")
    assert refusal.endswith(
        "slow is no repeat of the baseline: its optimizer.learning_rate differs"
    )
    assert warehouse.diff("base", "honest", repeats=["kind", "short"]).verdict == "equivalent"

    bands = warehouse.query("repeat_bands", baseline="base", candidate="honest", tag="kind").dicts()
    first = next(band for band in bands if band["signal_name"] == "loss")
    losses = dict(
        warehouse.sql("SELECT run, value FROM scalars WHERE name = 'loss' AND step = 0").tuples()
    )
    assert first["value"] == pytest.approx(losses["honest"])
    assert first["usual"] == pytest.approx(
        np.exp(np.log([losses[n] for n in ["base", *"abcd"]]).mean())
    )
    assert first["low"] < min(losses.values()) < max(losses.values()) < first["high"]


def test_repeats_that_are_seeded_alike_forgive_no_change(recorded, warehouse):
    for name, rate in ("base", 0.05), ("again", 0.05), ("faster", 0.0501):
        with recorded(name):
            fit(rate=rate, epochs=4)
    assert warehouse.diff("base", "faster", repeats=["again"]).verdict == "different"
    wide = warehouse.diff("base", "faster", rtol=0.003)  # The leap of 0.2% is within it.
    assert (wide.verdict, wide.drift_step) == ("different", None)
    assert "nowhere" in commands.refusal(warehouse, "diff", "base", "faster", "--repeat", "nowhere")
    assert "another" in commands.refusal(warehouse, "diff", "base", "faster", "--repeat", "base")
    assert "--baseline" in commands.refusal(warehouse, "check", "faster", "--repeat", "again")
