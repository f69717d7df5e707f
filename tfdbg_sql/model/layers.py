"""The layers and modules that the user made."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tfdbg_sql.model.notes import Note, Notes
from tfdbg_sql.store.rows import Row

_NUMBERED = re.compile(r"(.*?)(?:_(\d{1,9}))?", re.DOTALL)


@dataclass(eq=False)
class Layer:
    name: str
    class_name: str | None = None
    config: str | None = None
    frame_ids: tuple[str, ...] = ()  # Of the stack that made it.
    is_numbered: bool = False  # Whether Keras chose its name.
    part_names: tuple[str, ...] = ()  # Of the layers that it made for itself.
    is_inferred: bool = False


Chain = tuple[Layer, ...]  # Outermost first.


def load_layers(notes: Notes) -> dict[str, Layer]:
    return dict(notes.read("layer", _layer))


def layer_columns(chain: Chain) -> Row:
    return {
        "layer": chain[-1].name if chain else None,
        "layer_path": "/".join(layer.name for layer in chain) or None,
        "layer_class": chain[-1].class_name if chain else None,
    }


def renumber(used: Collection[Layer]) -> dict[str, str]:
    """Counts Keras's own names from the first in use, as if no model had been made before.

    So a notebook's second `dense_2` is `dense` again. Where a given name is the first, as in a
    loaded model, or a new name would equal one, its like keep their numbers. Returns each new name
    under the old.
    """
    # A model that is saved and loaded again is given the names that Keras once chose.
    chosen = {(layer.name, layer.class_name) for layer in used if layer.is_numbered}
    numbered = [layer for layer in used if (layer.name, layer.class_name) in chosen]
    firsts: dict[str, int] = {}
    for base, number in (_split(name) for each in used for name in (each.name, *each.part_names)):
        firsts[base] = min(number, firsts.get(base, number))
    renamed = {layer.name: _counted_from(firsts, layer.name) for layer in numbered}
    given = {_split(layer.name) for layer in set(used) - set(numbered)}
    in_the_way = given & {*firsts.items(), *map(_split, renamed.values())}
    kept = {base for base, _ in in_the_way}
    renamed = {old: new for old, new in renamed.items() if _split(old)[0] not in kept}
    for layer in numbered:
        layer.name = renamed.get(layer.name, layer.name)
    return renamed


def _counted_from(firsts: dict[str, int], name: str) -> str:
    base, number = _split(name)
    return f"{base}_{number - firsts[base]}" if number > firsts[base] else base


def _layer(note: Note) -> tuple[str, Layer]:
    said = note.said
    name, class_name = said["name"] or said["class"], said["class"]
    is_its_class = _split(name)[0].replace("_", "") in (class_name.lower(), "model")
    return note.key, Layer(
        name,
        class_name,
        said["config"],
        tuple(said["stack"]),
        is_its_class and not said["is_named"],
        tuple(said["parts"]),
    )


def _split(name: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2] or 0)) if match else (name, 0)
