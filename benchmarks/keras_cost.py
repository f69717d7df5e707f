"""What recording costs a Keras model of everyday size, as a ratio to the plain program.

A shared machine's speed drifts by a fifth within a minute, which would hide a cost of a twentieth.
So the plain and the recorded program take turns, each with the whole machine for a moment.
"""

import argparse
import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time

from harness import HERE, WORK, megabytes

from tfdbg_sql.record.settings import ENVIRONMENT_VARIABLE

STARTUP = HERE.parent / "tfdbg_sql" / "record" / "startup"
DUMP = WORK / "keras_cost"
TURN = 0.1  # Seconds.
WAYS = {"full": {"watch": False}, "watch": {"watch": True}, "plain": None}


class Training:
    """The program alone, as `record` starts it: the ingest that follows is not its cost."""

    def __init__(self, arguments: list[str], settings: dict | None) -> None:
        environment = dict(os.environ)
        if settings is not None:
            environment[ENVIRONMENT_VARIABLE] = json.dumps({"dump": str(DUMP.resolve())} | settings)
            environment["PYTHONPATH"] = str(STARTUP)
        command = [sys.executable, HERE / "keras_workload.py", *arguments]
        self.process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
        self.process.send_signal(signal.SIGSTOP)
        self.turns = 0
        self.figures: dict[str, float] = {}

    def take_turn(self) -> None:
        """One that has ended still uses up its turn, so that the other's clock runs as before."""
        if self.figures:
            time.sleep(TURN)
            return
        os.kill(self.process.pid, signal.SIGCONT)
        time.sleep(TURN)
        os.kill(self.process.pid, signal.SIGSTOP)
        self.turns += 1
        has_ended, status, usage = os.wait4(self.process.pid, os.WNOHANG)
        if has_ended:
            self.process.returncode = os.waitstatus_to_exitcode(status)
            if self.process.returncode:
                sys.exit(f"exit status {self.process.returncode}")
            timed = json.loads(self.process.stdout.readlines()[-1])
            self.figures = {name: seconds / 2 for name, seconds in timed.items()}
            self.figures |= {"whole": self.turns * TURN, "memory": usage.ru_maxrss / 1e3}


def by_turns(arguments: list[str], settings: dict | None) -> list[dict[str, float]]:
    shutil.rmtree(DUMP, ignore_errors=True)
    DUMP.mkdir(parents=True)
    pair = [Training(arguments, None), Training(arguments, settings)]
    try:
        for training in itertools.cycle(pair):
            training.take_turn()
            if all(each.figures for each in pair):
                break
    finally:
        for training in pair:
            training.process.kill()
    return [training.figures for training in pair]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="+", help="those of keras_workload.py")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--way", choices=WAYS, default="full", help="plain shows the noise")
    options = parser.parse_args()
    rounds = [by_turns(options.arguments, WAYS[options.way]) for _ in range(options.rounds)]
    for figure in rounds[0][0]:
        usual = statistics.median(plain[figure] for plain, _ in rounds)
        ratios = sorted(recorded[figure] / plain[figure] for plain, recorded in rounds)
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        print(f"{figure}: {statistics.median(ratios):.3f} times {usual:.3f} ({spread})")
    print(f"dump: {megabytes(DUMP):.0f} MB")
