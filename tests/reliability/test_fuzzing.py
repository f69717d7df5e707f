"""The fuzzer's checks, on the inputs that it has found and on a few random ones."""

import random
from pathlib import Path

import pytest

from tests.reliability.fuzzing import CHECKS
from tests.reliability.seeds import seeds

pytestmark = pytest.mark.slow

FOUND = Path(__file__).with_name("found")


def found(target):
    return [path.read_bytes() for path in FOUND.glob(f"{target}-*")]


@pytest.mark.parametrize("target", CHECKS)
def test_any_bytes(dumps, noted, target):
    chance, inputs = random.Random(0), found(target)
    for data in map(bytearray, chance.choices(seeds(target, dumps, noted), k=40)):
        data = data or bytearray(1)
        data[chance.randrange(len(data))] = chance.randrange(256)
        inputs.append(bytes(data))
    for data in inputs:
        CHECKS[target](data)


def test_any_recipe(dumps, noted, trials):
    for recipe in [*found("run"), seeds("run", dumps, noted)[0]]:
        trials(recipe)
