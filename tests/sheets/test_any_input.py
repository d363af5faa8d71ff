"""Any file gives a result or our own error."""

import contextlib
import csv
import io

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from whichnext.errors import InputError
from whichnext.sheets.job import Aim
from whichnext.sheets.opening import read_sheet
from whichnext.tables.reader import read_table
from whichnext.tables.writer import table_bytes

ODD = [
    "", " ", "y", "id", "1", "0", "2.5", "1,234", "1.234,5", "-", "NA", "?", "5%", "<0.1", "1e999",
    "03/04/2026", "31 Feb 2026", "2026-01-01 99:99", "pending", "failed", "total", "#", "(g)", "*",
    "^a.*$", '"', "'=1", "٣", "²", "a.png", "[1, 2, 3, 4]", "two words", "nan", "9" * 30,
]  # fmt: skip
cells = st.sampled_from(ODD) | st.text(max_size=4)
grids = st.lists(st.lists(cells, min_size=1, max_size=3), max_size=6)
goals = st.sampled_from(["maximize", "classify"])


def attempt(data, kind, candidates=None):
    with contextlib.suppress(InputError):
        sheet = read_sheet(data, Aim({"y": kind}), candidates=candidates)
        assert len(sheet.inputs) == len(sheet.cells) == sheet.offset + len(sheet.table)


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode()


@settings(max_examples=150)
@given(
    st.sampled_from([b"", b"y,", b"\xff\xfe", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"]),
    st.binary(),
    goals,
)
def test_any_bytes(start, rest, kind):
    attempt(start + rest, kind)


@settings(max_examples=120)
@given(cells, grids, st.none() | grids, st.sampled_from(",;\t"), goals)
def test_any_cells(name, rows, others, separator, kind):
    candidates = others and as_csv([["x", name, "y"], *others])
    attempt(as_csv([["x", name, "y"], *rows], separator), kind, candidates or None)


@settings(max_examples=60)
@given(st.sampled_from([".xlsx", ".parquet", ".csv.gz"]), st.floats(0, 1), st.binary(max_size=4))
def test_any_damage(suffix, where, patch):
    data = table_bytes(pl.DataFrame({"x": [1, 2, 3], "y": ["1", "2", None]}), suffix)
    at = int(where * len(data))
    attempt(data[:at] + patch + data[at + len(patch) :], "maximize")


@settings(max_examples=60)
@given(st.lists(st.text("ab ,;\"\n'=-é", max_size=6), min_size=1, max_size=5))
def test_text_comes_back_as_the_csv_module_wrote_it(texts):
    texts = [f"a{text}" for text in texts]
    table = read_table(as_csv([["x", "y"], *([text, "1"] for text in texts)]), ["y"])
    assert table.cells["x"].to_list() == texts
