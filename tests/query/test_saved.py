import codecs
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tfdbg_sql import TfdbgSqlError
from tfdbg_sql.query.saved import Param, parse_query
from tfdbg_sql.query.text import substitute
from tfdbg_sql.store.sql_text import literal
from tfdbg_sql.text_files import decode

TEXT = """\
-- title: Größte Werte
-- use: To see
--   what is large.
-- needs: nan_count, blob_id or mean
-- param: run RUN | The run.
-- param: sign VARCHAR = 'a|''b' | Holds a bar.
-- param: least DOUBLE = -1e-3 | A bound.
-- param: step BIGINT = NULL | Any.
-- column: n | How many.
-- severity: warning

-- note: this comment is no part of the header.
SELECT $run AS n; -- done
"""
PATH = Path("topic/large.sql")


def test_header():
    query = parse_query(TEXT, PATH)
    assert (query.name, query.topic, query.kind) == ("large", "topic", "table")
    assert (query.title, query.use) == ("Größte Werte", "To see what is large.")
    assert query.needs == (("nan_count",), ("blob_id", "mean"))
    assert query.params == (
        Param("run", "RUN", "The run."),
        Param("sign", "VARCHAR", "Holds a bar.", False, "a|'b"),
        Param("least", "DOUBLE", "A bound.", False, -0.001),
        Param("step", "BIGINT", "Any.", False, None),
    )
    assert (query.columns, query.extra) == ({"n": "How many."}, {"severity": "warning"})
    assert query.sql.endswith("\nSELECT $run AS n")


def test_a_built_in_file_takes_from_the_glossary_what_it_does_not_declare():
    text = "-- param: atol DOUBLE = 0.5 | Its own.\nSELECT $atol, $candidate, $baseline"
    params = [(p.name, p.type, p.default) for p in parse_query(text, PATH).params]
    assert params == [
        ("baseline", "RUN", None),
        ("candidate", "RUN", None),
        ("atol", "DOUBLE", 0.5),
    ]
    [of_a_user] = parse_query("SELECT $since", PATH, builtin=False).params
    assert of_a_user.type == "VARCHAR"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_files_as_editors_save_them(mark, encoding, newline):
    late_accent = "SELECT 1;\n" * 30_000 + "-- é\n"
    hard_to_guess = "a”", "SELECT 'é'\x1a", "FROM t -- “\x0c"
    for text in TEXT, "", "FROM t", "SELECT 'É'", "SELECT '€' -- µ\n", late_accent, *hard_to_guess:
        assert decode(mark + text.replace("\n", newline).encode(encoding)) == text


def test_only_code_is_substituted():
    sql = """SELECT 'é $a', "$a", $$ $a $$, $a, $ab /* $a */ -- $a\n+ $a"""
    expected = """SELECT 'é $a', "$a", $$ $a $$, 1, $ab /* $a */ -- $a\n+ 1"""
    assert substitute(sql, {"a": "1"}) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("-- title: Nothing\n", "no SQL"),
        ("SELECT $x", r"\$x has no"),
        ("-- param: x\nSELECT 1", "NAME TYPE"),
        ("-- param: x INTEGER = many | Text.\nSELECT 1", "whole number"),
    ],
)
def test_bad_headers(text, complaint):
    with pytest.raises(TfdbgSqlError, match=complaint):
        parse_query(text, PATH)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.text() | st.text("'\\$a;-\0\n") | st.integers(-(2**63), 2**63) | st.floats())
def test_a_literal_is_its_value(value):
    [(back,)] = duckdb.execute(substitute("SELECT $a", {"a": literal(value)})).fetchall()
    assert repr(back) == repr(value)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*TEXT.split(" "), "\n", "'", "/*", "$", "$$", "\0", '"'])))
def test_any_text_is_parsed_or_refused(words):
    try:
        assert parse_query(" ".join(words), PATH, builtin=False).sql
    except TfdbgSqlError as error:
        assert "\n" not in str(error)
