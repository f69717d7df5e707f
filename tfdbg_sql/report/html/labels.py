"""Numbers and names, made as short as they can be and still be told apart."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.words import cell, number, op_title

_GRADIENT_SCOPES = ("gradient_tape", "gradients")


def digits(values: Iterable[object], least: int = 4) -> int:
    """How many significant digits show that these values differ, with one to spare."""
    distinct = {value for value in values if isinstance(value, float) and math.isfinite(value)}
    enough = (n for n in range(least, 18) if len({f"{v:.{n}g}" for v in distinct}) == len(distinct))
    return needed if (needed := next(enough)) == least else needed + 1


def digits_by_op(tensors: Sequence[Row]) -> dict[int, int]:
    """For each op of a list, those that tell its ranges apart, as in the iterations of a loop."""
    ends: dict[int, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for tensor in tensors:
        ends[tensor["op_id"]][0].append(tensor["min_value"])
        ends[tensor["op_id"]][1].append(tensor["max_value"])
    return {op: max(map(digits, (*both, [e[0] for e in both]))) for op, both in ends.items()}


def capped_error(error: float | None, shown: int = 4) -> str:
    """The text of an error between two models, which the queries cap at 1."""
    return "1 or more" if error is not None and error > 1 - 1e-4 else number(error, shown)


def figure_texts(runs: Sequence[Row], columns: Sequence[str]) -> dict[str, dict[str | None, str]]:
    """How each value in these columns of `list_runs` is shown. They all come as text."""
    texts = {}
    for name in columns:
        values = {text: _typed(text) for run in runs for text in [(run["figures"] or {}).get(name)]}
        shown = min(digits(values.values()), 8)
        texts[name] = {text: middle(number(value, shown), 22) for text, value in values.items()}
    return texts


def _typed(text: str | None) -> object:
    """A version such as 3.10, or a commit such as 12e345, must stay as it is."""
    for kind in int, float:
        with suppress(ValueError):
            if text is not None and str(value := kind(text)) == text:
                return value
    return text


def setting(value: object) -> str:
    """A value of a layer's config. Keras writes an object as its class and a config of its own."""
    if not (isinstance(value, dict) and isinstance(inner := value.get("config"), dict)):
        return cell(value)
    given = (f"{key}={setting(each)}" for key, each in inner.items() if each is not None)
    return f"{value.get('class_name')}({', '.join(given)})"


def short_names(names: Iterable[str | None], length: int) -> dict[str | None, str]:
    """A label for each op's name, of about that length, and no two alike. Scopes are left out."""
    parts = {name: op_title(name).split("/") for name in names}
    kept = {name: _telling(scopes, length) for name, scopes in parts.items()}
    while True:
        labels = {name: _joined(parts[name], kept[name]) for name in parts}
        alike = defaultdict(list)
        for name, label in labels.items():
            alike[label].append(name)
        before = sum(map(len, kept.values()))
        for group in (group for group in alike.values() if len(group) > 1):
            for name in group:
                left_out = [at for at in range(len(parts[name])) if at not in kept[name]]
                own = [at for at in left_out if any(parts[name][at] not in parts[o] for o in group)]
                kept[name].update((own or left_out)[:1])
        if before == sum(map(len, kept.values())):
            return labels


def _telling(scopes: list[str], length: int) -> set[int]:
    """The op's own name, the block under the model, and then as many of the last scopes as fit."""
    block = 1 + (scopes[0] in _GRADIENT_SCOPES)
    kept = {len(scopes) - 1, min(block, len(scopes) - 1)}
    for at in reversed(range(len(scopes))):
        if len(_joined(scopes, kept | {at})) > length and at not in kept:
            break
        kept.add(at)
    return kept


def _joined(scopes: list[str], kept: set[int]) -> str:
    shown = (at for at in range(len(scopes)) if at in kept or at + 1 in kept)
    return "/".join(scopes[at] if at in kept else "…" for at in shown)


def middle(text: str, length: int) -> str:
    """The text cut to a length in its middle, since names differ at either end."""
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[: length - 1 - half]}…{text[-half:]}"


def file_labels(paths: Iterable[str]) -> dict[str, str]:
    """Each file's name, with as many of its folders as tell it from the others."""
    parts = {path: re.split(r"[/\\]", path) for path in paths}
    labels = {}
    for path, own in parts.items():
        namesakes = [other for other in parts.values() if other[-1] == own[-1] and other != own]
        depths = (n for n in range(1, len(own)) if all(o[-n:] != own[-n:] for o in namesakes))
        labels[path] = "/".join(own[-next(depths, len(own)) :])
    return labels


def file_paths(anything: object) -> Iterator[str]:
    """Each `file_path` in some rows or reports, at any depth."""
    if is_dataclass(anything):
        anything = vars(anything)
    if isinstance(anything, Mapping):
        if isinstance(path := anything.get("file_path"), str):
            yield path
        anything = list(anything.values())
    for inner in anything if isinstance(anything, list) else ():
        if not isinstance(inner, str | int | float | None):
            yield from file_paths(inner)
