"""Questions across the runs of a sweep, in a warehouse and in a local lake: whole processes."""

import argparse
import os
import shutil
from pathlib import Path

from harness import TFDBG_SQL, WORK, Cost, measure, median
from sweep_runs import lake_of, recorded, warehouse_of

from tfdbg_sql.api.upkeep import RELEASE

CACHE = WORK / "sweep_cache"
RUN, FURTHER_RATE = "fit_30", "0.02"
LOSS = ["sql", "SELECT run, min(value) FROM scalars WHERE name = 'loss' GROUP BY run"]
QUESTIONS = [
    LOSS,
    ["sql", "SELECT run, layer, max(gradient_norm) FROM weight_steps GROUP BY ALL"],
    ["sql", "SELECT run, value FROM hyperparameters WHERE name = 'optimizer.learning_rate'"],
    ["query", "sweep"],
    ["query", "scalar_across_runs"],
    ["query", "failures_by_setting"],
    ["query", "origins_by_line"],
    ["explain", RUN],
    ["query", "nonfinite_by_line", "-p", f"run={RUN}"],
    ["sql", f"SELECT min(value) FROM scalars WHERE run = '{RUN}'"],
]
# These read the traces, which no pack holds and of which the copies in the lake have just one.
OF_TRACES = [["query", "run_health"], ["query", "layer_across_runs", "-p", "layer=dense"]]


def ask(db: Path, words: list[str]) -> Cost:
    """As CSV, since a table on a screen is cut short."""
    return measure(TFDBG_SQL, *words, "--db", db, *["--format", "csv"] * (words[0] != "explain"))


def time_questions(db: Path, questions: list[list[str]]) -> None:
    for words in questions:
        print(f"{' '.join(words)}: {median([ask(db, words) for _ in range(3)])}", flush=True)


def time_openings(lake: Path) -> None:
    RELEASE.blank_file()  # An installed package brings it along.
    for catalogs in CACHE.glob("tfdbg-sql/lake-*"):
        shutil.rmtree(catalogs)
    print("the first question, with nothing cached:", ask(lake, LOSS))
    further = recorded("further_fit", [FURTHER_RATE])
    print("export of one more run:", measure(TFDBG_SQL, "export", lake, "--db", further))
    print("the first question after that:", ask(lake, LOSS))
    print("lake rm of it:", measure(TFDBG_SQL, "lake", "rm", f"fit_{FURTHER_RATE}", "--db", lake))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", choices=["warehouse", "lake"])
    parser.add_argument("--runs", type=int, help="Default: 1,000 in a warehouse, 20,000 in a lake.")
    options = parser.parse_args()
    os.environ["XDG_CACHE_HOME"] = str(CACHE)
    if options.store == "warehouse":
        time_questions(warehouse_of(options.runs or 1000), QUESTIONS + OF_TRACES)
    else:
        time_openings(lake := lake_of(options.runs or 20_000))
        time_questions(lake, QUESTIONS)
