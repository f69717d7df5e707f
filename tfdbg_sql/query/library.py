"""Finds saved queries: those that ship with the package, and a user's own."""

from collections.abc import Iterable
from functools import cache
from itertools import starmap
from pathlib import Path

from tfdbg_sql.bundled import bundled
from tfdbg_sql.errors import TfdbgSqlError, suggestion
from tfdbg_sql.model import op_traits
from tfdbg_sql.query.saved import GLOSSARY, Param, SavedQuery, glossary, read_query
from tfdbg_sql.store.cache import digest
from tfdbg_sql.store.sql_text import quote
from tfdbg_sql.store.tables import TABLES

# An earlier release left these names to users, so a user's file or table of such a name keeps it.
LATER_NAMES = {"why_not_run", "watched_results", "op_attributes", "control_edges"}
LATER_NAMES |= {"layers", "layer_steps", "weight_steps", "scalars", "hyperparameters"}
LATER_NAMES |= {"check_raised", "sweep", "failures_by_setting"}
LATER_NAMES |= {path.stem for path in bundled("queries").glob("causes/check_*.sql")}
LATER_NAMES |= {"layer_across_runs", "scalar_across_runs"}
LATER_NAMES |= {"layer_differences", "model_error_by_step", "setting_changes", "repeat_bands"}
LATER_NAMES |= {"scalar_curves", "training_marks", "layer_edges", "layer_health", "run_columns"}


@cache
def fingerprint() -> str:
    """A digest that changes whenever a bundled file or an op trait does."""
    files = *_bundled_files().values(), GLOSSARY, Path(op_traits.__file__)
    return digest([(path.parent.name, path.name, path.read_bytes()) for path in files])


@cache
def bundled_query(stem: str) -> SavedQuery:
    """By file name without `.sql`, so a private part's begins with an underscore."""
    return read_query(_bundled_files()[stem])


def bundled_queries() -> list[SavedQuery]:
    """Everything that is installed: op traits, relations, private parts and saved queries."""
    return [*starmap(_trait_macro, op_traits.TRAITS.items()), *map(bundled_query, _bundled_files())]


def _trait_macro(name: str, trait: op_traits.Trait) -> SavedQuery:
    sql = f"$op_type IN ({', '.join(map(quote, sorted(trait.names)))})"
    if trait.pattern:
        sql += f" OR regexp_full_match($op_type, '{trait.pattern}')"
    stem, params = f"is_{name}_op", (Param("op_type", "VARCHAR"),)
    title = f"Whether an op type has the trait {name.upper()} of op_traits.py"
    path = Path(op_traits.__file__)
    return SavedQuery(stem, path, sql, "scalar", private=True, title=title, params=params)


class Library:
    """The public queries and relations, with those in a user's folders. Reads files on demand."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._folders = list(folders)

    def names(self) -> list[str]:
        return list(dict.fromkeys([*_public_names(), *self._own_files()]))

    def __getitem__(self, name: str) -> SavedQuery:
        return bundled_query(name) if name in _bundled_files() else self.public(name)

    def public(self, name: str) -> SavedQuery:
        """Like indexing, for a name that a user gave: private parts are not to be had."""
        if name not in (names := self.names()):
            hint = suggestion(name, names, "`tfdbg-sql query` lists them")
            raise TfdbgSqlError(f"no saved query is named {name!r}; {hint}")
        own = self._own_files()
        return read_query(own[name], builtin=False) if name in own else bundled_query(name)

    def queries(self) -> list[SavedQuery]:
        """The saved queries proper, without the relations."""
        return [query for query in map(self.public, self.names()) if query.kind == "table"]

    def descriptions(self, query: SavedQuery) -> dict[str, str]:
        """What each column means: from the header, what it is `like`, and the glossary."""
        described, seen = dict(query.columns), set()
        while (like := query.like) and like not in seen:
            seen.add(like)
            if table := TABLES.get(like.partition("internal.")[2]):
                described = {name: meaning for name, _, meaning in table[1]} | described
            query = self["tensors" if table else like]
            described = query.columns | described
        return glossary()[1] | described

    def _own_files(self) -> dict[str, Path]:
        for folder in self._folders:
            if not folder.is_dir():
                raise TfdbgSqlError(f"{folder} is not a folder; --queries takes one of .sql files")
        files = _by_stem(path for folder in self._folders for path in _sql_files(folder))
        for stem in (files.keys() - LATER_NAMES) & set(_public_names()):
            raise TfdbgSqlError(f"{files[stem]} has the name of a built-in query; rename the file")
        return files


@cache
def _bundled_files() -> dict[str, Path]:
    return _by_stem(sorted(bundled("queries").glob("*/*.sql")))


def _public_names() -> list[str]:
    return [stem for stem in _bundled_files() if not stem.startswith("_")]


def _sql_files(folder: Path) -> list[Path]:
    """Without what editors and archivers hide there, such as .ipynb_checkpoints."""
    return sorted(
        path
        for path in folder.rglob("*.[sS][qQ][lL]")
        if not any(part.startswith(".") for part in path.parts[len(folder.parts) :])
    )


def _by_stem(paths: Iterable[Path]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in paths:
        if files.setdefault(path.stem, path) != path:
            raise TfdbgSqlError(f"{files[path.stem]} and {path} have one name; rename either")
    return files
