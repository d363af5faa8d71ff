"""What an xlsx file's XML says that its cell values do not: errors, formats, formulas, merges."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from xml.etree import ElementTree

import polars as pl

from whichnext.tables import limits, spelling
from whichnext.tables.formulas import Formula, sources_of
from whichnext.tables.marks import Marks, as_shown, format_kind

_TAG = r"<(?:\w+:)?"
_REFERENCE = r"""\br=["']([A-Za-z]{1,3})(\d{1,9})["']"""
_CELL = rf"(?s){_TAG}c(?:\s[^>]*[^/>])?>.*?</(?:\w+:)?c>"
_VALUE = rf"{_TAG}v>([^<]+)<"
_NO_RESULT = r'(<c r="(\w+)"(?: s="\d+")?)>(<f[^>]*(?:/>|>[^<]*</f>))<v(?: ?/>|></v>)'


class Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self._zip, self._name = zipfile.ZipFile(io.BytesIO(data)), name
        self.size = sum(member.file_size for member in self._zip.infolist())
        limits.check(name, "bytes unpacked", self.size, limits.WORKBOOK_BYTES, "Save it as CSV.")
        for member in self._zip.infolist():  # raises if a member is larger than it claims
            with self._zip.open(member) as file:
                while file.read(2**22):
                    pass

    @property
    def titles(self) -> list[str]:
        """Without the sheets that are only a chart."""
        return [title for title, part in self._parts.items() if "/chartsheets/" not in part]

    def inspect(self, title: str) -> Marks:
        """Refuse a sheet that would take far more memory than its size suggests."""
        xml = self._zip.read(self._parts[title]).decode()
        cells = _all(xml, _CELL)
        self._check_span(xml, cells)
        self._check_text(cells)
        shown: dict[int, dict[int, str]] = defaultdict(dict)
        for cell, text in (*_errors(cells), *self._formatted(cells)):
            if found := re.search(_REFERENCE, cell):
                shown[spelling.place(found[1])][int(found[2]) - 1] = text
        spans = re.findall(r'mergeCell ref="([A-Z]{1,3})(\d{1,9}):\1(\d{1,9})"', xml)
        merged = [(spelling.place(c), int(a) - 1, int(b) - 1) for c, a, b in spans]
        return Marks(shown, merged, dict(_formulas(cells)))

    def results(self, title: str) -> dict[str, tuple[str, str]]:
        """By place, the type and the value that each formula last had, as the XML spells them."""
        cells = _all(self._zip.read(self._parts[title]).decode(), _CELL)
        cells = cells.filter(cells.str.contains(rf"{_TAG}f[ >]"))
        kinds, values = _attribute(cells, "t").fill_null("n"), cells.str.extract(_VALUE)
        return {
            place: (kind, value or "")
            for place, kind, value in zip(_attribute(cells, "r"), kinds, values, strict=True)
            if kind == "str" or (value and kind != "s")
        }

    def with_results(self, results: Mapping[str, Mapping[str, tuple[str, str]]]) -> bytes:
        """A workbook from openpyxl, with each sheet's `results` put in."""
        parts = {self._parts[title]: found for title, found in results.items() if found}

        def filled(part: str, cell: re.Match[str]) -> str:
            kind, value = parts[part].get(cell[2], ("n", ""))
            return f'{cell[1]} t="{kind}">{cell[3]}<v>{value}</v>'

        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as out:
            for part in self._zip.namelist():
                data = self._zip.read(part)
                if part in parts:
                    data = re.sub(_NO_RESULT, partial(filled, part), data.decode()).encode()
                out.writestr(part, data)
        return buffer.getvalue()

    def _formatted(self, cells: pl.Series) -> Iterator[tuple[str, str]]:
        """Cells with their text, where a format changes what a number means to its reader."""
        if not self._formats:
            return
        cells = cells.filter(_attribute(cells, "s").is_in(list(self._formats)))
        cells = cells.filter(_attribute(cells, "t").fill_null("n") == "n")
        values = cells.str.extract(_VALUE).cast(pl.Float64, strict=False)
        for cell, style, value in zip(cells, _attribute(cells, "s"), values, strict=True):
            if value is not None:
                yield cell, as_shown(value, self._formats[style])

    @cached_property
    def _formats(self) -> dict[str, str]:
        """For the numbers of such styles, "%" or a row of zeros."""
        if "xl/styles.xml" not in self._zip.namelist():
            return {}
        styles = ElementTree.fromstring(self._zip.read("xl/styles.xml"))
        codes: dict[str | None, str] = {"9": "%", "10": "%"}  # built in
        for own in styles.iterfind("{*}numFmts/{*}numFmt"):
            codes[own.get("numFmtId")] = format_kind(own.get("formatCode", ""))
        found = (codes.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(number): code for number, code in enumerate(found) if code}

    @cached_property
    def _parts(self) -> dict[str, str]:
        """Where each sheet's XML is."""
        links = ElementTree.fromstring(self._zip.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        return {
            sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
            for sheet in ElementTree.fromstring(self._zip.read("xl/workbook.xml")).iterfind(
                ".//{*}sheet"
            )
            for key, value in sheet.items()
            if key.endswith("}id")
        }

    def _check_span(self, xml: str, cells: pl.Series) -> None:
        """The library fills the whole rectangle around the cells, however few they are."""
        places = cells.str.extract_groups(_REFERENCE).struct.unnest()
        rows = max(places["2"].cast(pl.Int64).unique().drop_nulls(), default=0)
        columns = max(map(spelling.place, places["1"].unique().drop_nulls()), default=-1) + 1
        if places["1"].has_nulls():  # a cell may leave its place to be counted
            lines = _all(xml, rf"(?s){_TAG}row\b.*?</(?:\w+:)?row>")
            numbered = lines.str.extract(r"""\br=["'](\d{1,9})["']""").cast(pl.Int64)
            rows = max(rows, *numbered.fill_null(0), 0) + numbered.null_count()
            columns += max(lines.str.count_matches(rf"{_TAG}c[ />]"), default=0)
        limits.check_shape(self._name, rows, columns, len(cells))

    def _check_text(self, cells: pl.Series) -> None:
        """A text is stored once however many cells show it, but is read once for each."""
        used = cells.str.extract(rf"""^[^>]*\bt=["']s["'][^>]*>\s*{_TAG}v>(\d{{1,9}})<""")
        size = self._text_sizes.gather(used.drop_nulls().cast(pl.Int64)).cast(pl.Int64).sum()
        limits.check(self._name, "bytes unpacked", int(size), limits.WORKBOOK_BYTES, "Split it.")

    @cached_property
    def _text_sizes(self) -> pl.Series:
        names = [name for name in self._zip.namelist() if name.lower() == "xl/sharedstrings.xml"]
        xml = self._zip.read(names[0]).decode() if names else ""
        return _all(xml, rf"(?s){_TAG}si\s*/>|{_TAG}si\b.*?</(?:\w+:)?si>").str.len_bytes()


def _errors(cells: pl.Series) -> Iterator[tuple[str, str]]:
    """Cells that hold an error or a formula never calculated, each with its text."""
    odd = cells.filter(cells.str.contains(rf"""^[^>]*\bt=["']e["']|{_TAG}f[ >]"""))
    kind, value = _attribute(odd, "t").fill_null("n"), odd.str.extract(_VALUE)
    # A formula whose result is empty text is stored with t="str" and no value.
    wrong = (kind == "e") | (value.is_null() & (kind != "str"))
    return zip(odd.filter(wrong), value.filter(wrong).fill_null(spelling.UNCALCULATED), strict=True)


def _formulas(cells: pl.Series) -> Iterator[tuple[int, Formula]]:
    """A formula that is filled down is spelled out only once, so each column's first serves."""
    cells = cells.filter(cells.str.contains(rf"{_TAG}f[ >]"))
    found = cells.str.extract_groups(_REFERENCE).struct.rename_fields(["column", "row"])
    texts = cells.str.extract(rf"{_TAG}f(?:\s[^>]*)?>([^<]+)<")
    places = found.struct.unnest().with_columns(pl.col("row").cast(pl.Int64), text=texts)
    for part in places.drop_nulls("row").partition_by("column"):
        for column, row, text in part.drop_nulls("text").head(1).rows():
            yield spelling.place(column), Formula(part["row"].to_numpy() - 1, sources_of(text, row))


def _attribute(cells: pl.Series, name: str) -> pl.Series:
    return cells.str.extract(rf"""^[^>]*\s{name}=["'](\w+)""")


def _all(xml: str, pattern: str) -> pl.Series:
    return pl.Series([xml]).str.extract_all(pattern).explode().drop_nulls()
