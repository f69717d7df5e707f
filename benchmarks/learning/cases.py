"""How a program of the learning benchmark says what `check` should find in it."""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    name: str
    program: Callable[[], object]
    rules: tuple[str, ...] = ()  # One of them must be first. Without any, the run is healthy.
    layer: str | None = None  # Where the finding must stand, or else
    marker: str | None = None  # at the line that ends in this comment.


CASES: list[Case] = []


def fault(*rules: str, layer: str | None = None, marker: str | None = None) -> Callable:
    """For a program that has the fault, and is repaired when its argument is true."""

    def register(program: Callable[[bool], object]) -> Callable:
        name = program.__name__
        CASES.append(Case(name, lambda: program(False), rules, layer, marker))
        CASES.append(Case(f"{name}-repaired", lambda: program(True)))
        return program

    return register


def healthy(program: Callable[[], object]) -> Callable:
    CASES.append(Case(program.__name__, program))
    return program
