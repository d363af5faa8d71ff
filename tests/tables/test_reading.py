import datetime
import gzip
import io

import openpyxl
import polars as pl
import pytest

from whichnext.errors import InputError
from whichnext.tables.dates import are_dates, read_dates
from whichnext.tables.numbers import are_numbers, read_numbers
from whichnext.tables.options import Reading
from whichnext.tables.reader import read_table

CLEAN = "temp,base,yield\n20.5,KOAc,1.5\n30,CsOAc,2.25\n40,KOAc,\n"
SEMI = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]


def read(text, hints=("yield",), **options):
    data = text.encode() if isinstance(text, str) else text
    return read_table(data, hints, Reading(**options), "runs.csv")


def column(*cells, other="1", separator="\t", **options):
    lines = [f"x{separator}z", *(f"{cell}{separator}{other}" for cell in cells)]
    return read("\n".join(lines), ["x"], **options)


def workbook(sheets, edit=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


ROWS = [["temp", "base", "yield"], [20.5, "KOAc", 1.5], [30, "CsOAc", 2.25], [40, "KOAc", None]]
AT_B4 = [["yield"], [], [], *([None, *row] for row in ROWS)]
FORMS = {
    "clean": (CLEAN, [2, 3, 4]),
    "semicolons": (SEMI, [2, 3, 4]),
    "tabs": (CLEAN.replace(",", "\t"), [2, 3, 4]),
    "bom and crlf": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), [2, 3, 4]),
    "old mac": (CLEAN.replace("\n", "\r"), [2, 3, 4]),
    "unicode text": (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3, 4]),
    "gzip": (gzip.compress(CLEAN.encode()), [2, 3, 4]),
    "title": ('yield\n"by Lab 3, May"\n\n' + CLEAN, [5, 6, 7]),
    "details": ("Goal,yield\nOperator,4\n" + CLEAN.replace("\n", ",\n"), [4, 5, 6]),
    "sep line": ("sep=;\n" + SEMI, [3, 4, 5]),
    "units": ("temp,base,yield\n°C,,%\n" + BODY, [3, 4, 5]),
    "bracketed units": ("temp,base,yield\n(1/s),(name),[g]\n" + BODY, [3, 4, 5]),
    "dashes for units": ("temp,base,yield\n-,,-\n" + BODY, [3, 4, 5]),
    "gaps": (",temp,,base,yield\n,20.5,,KOAc,1.5\n,,,,\n\n,30,,CsOAc,2.25\n,40,,KOAc", [2, 5, 6]),
    "totals and footnote": (CLEAN + "Mean,,1.9\n\nMeasured in May\n", [2, 3, 4]),
    "joined": (CLEAN.replace("30,", "temp,base,yield\n# day two\n30,"), [2, 5, 6]),
    "spaces": (CLEAN.replace(",", " , ").replace("yield", " YIELD"), [2, 3, 4]),
    "xlsx at B4": (workbook({"Notes": [["about"], ["us"]], "Runs": AT_B4}), [5, 6, 7]),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_files_give_the_clean_values_and_their_own_row_numbers(form):
    content, rows = FORMS[form]
    table = read(content)
    assert [name.lower() for name in table.columns] == ["temp", "base", "yield"]
    assert read_numbers(table, "temp").to_list() == [20.5, 30, 40]
    assert read_numbers(table, table.column("Yield ")).to_list() == [1.5, 2.25, None]
    assert table.rows.tolist() == rows


def test_what_is_skipped_is_said():
    assert read(FORMS["units"][0]).notes == ["runs.csv: skipped row 2 (units)."]


def test_a_first_row_with_a_slip_is_not_taken_for_units():
    table = read("base,yield\nKOAc,lots\nCsOAc,2\nKOAc,3\n")
    with pytest.raises(InputError, match=r"row 2, column 'yield': 'lots' is not a number"):
        read_numbers(table, "yield")


def test_quotes_hold_separators_and_line_breaks_and_a_stray_one_is_text():
    table = read('part,yield\n"a, b\nc",1\n5" pipe,2\n"say ""hi""",3\n')
    assert table.cells["part"].to_list() == ["a, b\nc", '5" pipe', 'say "hi"']
    assert table.rows.tolist() == [2, 3, 4]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["45%", "7.5 %", "100"], [45, 7.5, 100]),
        (["1,234.5", "1,200", "980"], [1234.5, 1200, 980]),
        (["1.234,5", "1.200", "980"], [1234.5, 1200, 980]),
        (["1 234,5", "1\u202f200", "1'000"], [1234.5, 1200, 1000]),
        (["0,125", "1,250", "2,5"], [0.125, 1.25, 2.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["２０．５", "3"], [20.5, 3]),
        (["−3", "(4.5)", "+1e3", "'12"], [-3, -4.5, 1000, 12]),
        (["$1,200.00", "$5", "-$2"], [1200, 5, -2]),
        (["25 °C", "30°C", "5"], [25, 30, 5]),
        (["0:30:00", "12:15:00"], [0.5, 12.25]),
        (["1", "NA", "n/a", "-", "?", "NaN", " "], [1, *[None] * 6]),
    ],
)
def test_spellings_of_numbers(cells, expected):
    table = column(*cells)
    assert are_numbers(table.cells["x"])
    assert read_numbers(table, "x").to_list() == expected


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["950", "1,234"], "'1,234' is ambiguous"),
        (["0.5", "1,234", "2.5"], "'1,234' is ambiguous"),
        (["1", "4O.2", "3"], "'4O.2' is not a number"),
        (["1", "<0.1", "<0.1"], "'<0.1' is not a number"),
        (["5 mg", "5 g", "7 mg"], "'5 g' is not in mg"),
        (["45%", "0.5", "60%"], "'0.5' may be a fraction"),
        (["1", "inf", "2"], "'inf' is infinite"),
    ],
)
def test_a_doubtful_number_is_named_by_its_cell(cells, why):
    table = column(*cells)
    assert are_numbers(table.cells["x"])
    with pytest.raises(InputError, match=f"runs.csv, row 3, column 'x': {why}"):
        read_numbers(table, "x")


def test_the_decimal_mark_comes_from_the_option_or_the_other_columns():
    assert read_numbers(column("1,234", decimal=","), "x")[0] == 1.234
    assert read_numbers(column("1,234", decimal="."), "x")[0] == 1234
    assert read_numbers(column("1,234", other="0,5"), "x")[0] == 1.234
    table = column("1.234", other="0,5")
    assert read_numbers(table, "x")[0] == 1234
    assert "row 2, column 'x': '1.234' is read with a thousands separator" in table.notes[0]
    with pytest.raises(InputError, match="ambiguous"):
        read_numbers(column("1.234", separator=";"), "x")


def test_names_with_digits_are_not_numbers():
    for cells in (
        ["1a", "2b", "3a"],
        ["L1", "L2"],
        ["1:10", "1:20"],
        ["1,4-dioxane", "water"],
        ["None", "NA"],
    ):
        assert not are_numbers(pl.Series(cells))


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y",
     "%d-%b-%y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"],
)  # fmt: skip
def test_spellings_of_dates(spelling):
    days = [datetime.datetime(2026, 3, 4), datetime.datetime(2026, 5, 23)]
    table = column(*(day.strftime(spelling) for day in days))
    assert are_dates(table.cells["x"])
    assert read_dates(table, "x").to_list() == days


def test_day_or_month_is_never_guessed():
    with pytest.raises(InputError, match=r"row 2, column 'x': '03/04/2026' is ambiguous.*--dates"):
        read_dates(column("03/04/2026", "05/06/2026"), "x")
    assert read_dates(column("03/04/2026", dates="mdy"), "x")[0].month == 3
    with pytest.raises(InputError, match=r"row 3.*is not a date"):
        read_dates(column("2026-03-04", "2026-02-30"), "x")


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("a,yield,a\n1,2,3\n", "row 1: columns A and C have the same name"),
        ("a,yield\n1,2\n1,5,2\n3,4\n", "row 3: it has 3 cells and the header has 2"),
        ('a,yield\n1,2\n"x,3\n4,5\n', "row 3: a quote"),
        ("a,yield\n20 °C,1\n".encode("cp1252"), "line 2: .*--encoding"),
        (b"PK\x03\x04junk", "damaged"),
        (b"PAR1junkPAR1", "damaged"),
        (gzip.compress(b"a,b")[:-3], "damaged"),
    ],
)
def test_broken_files_are_refused_with_the_place(content, why):
    with pytest.raises(InputError, match=why):
        read(content)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.07, "0%", "7%"),
        (0.8245, "0.0%;[Red]-0.0%", "82.45%"),
        (45, '0"%"', "45"),
        (7, "000", "007"),
        (7.5, "00", "7.5"),
        ("pending", "0%", "pending"),
    ],
)
def test_a_workbooks_number_means_what_its_format_shows(value, code, text):
    def edit(book):
        book["s"]["A2"].number_format = code

    assert read(workbook({"s": [["yield"], [value]]}, edit)).cells.item() == text


def test_another_encoding_is_named():
    assert read("é,yield\n1,2\n".encode("cp1252"), encoding="latin-1").columns == ["é", "yield"]
    with pytest.raises(InputError, match="not a text encoding"):
        read(CLEAN, encoding="zlib")


def test_a_workbook_keeps_every_digit_and_text_ids():
    rows = [["id", "c", "yield"], ["007", 1.234e-12, 0.1234567890123], ["008", 2.0, True]]
    table = read(workbook({"S": rows}))
    assert table.cells["id"].to_list() == ["007", "008"]
    assert read_numbers(table, "c").to_list() == [1.234e-12, 2]
    assert table.cells["yield"].to_list() == ["0.1234567890123", "true"]


def test_choosing_a_sheet():
    data = workbook({"Summary": [["yield", "n"], [3, 4]], "Runs": ROWS, "Old": ROWS[:3]})
    assert read(data).sheet == "Runs"
    assert read(data, sheet="old").sheet == read(data, sheet="3").sheet == "Old"
    with pytest.raises(InputError, match="Did you mean 'Runs'"):
        read(data, sheet="Run")


@pytest.mark.parametrize(("cell", "shown"), [("#DIV/0!", "#DIV/0!"), ("=A2*2", "#UNCALCULATED")])
def test_errors_and_uncalculated_formulas_are_not_empty_cells(cell, shown):
    table = read(workbook({"S": [*ROWS, [50, "KOAc", cell]]}))
    with pytest.raises(InputError, match=f"row 5, column 'yield': '{shown}'"):
        read_numbers(table, "yield")


def test_a_merged_cell_stands_in_each_of_its_rows():
    table = read(workbook({"S": ROWS}, lambda book: book["S"].merge_cells("B2:B3")))
    assert table.cells["base"].to_list() == ["KOAc"] * 3


@pytest.mark.parametrize(
    ("name", "goal", "shape", "first"),
    [
        ("Concrete_Data.xls", "concrete compressive strength(MPa, megapascals)", (1030, 9), 79.986),
        ("winequality-red.csv", "alcohol", (1599, 12), 9.4),
        ("Perovskite_dataset.csv", "Instability index", (139, 4), 480185),
    ],
)
def test_files_as_their_authors_saved_them(data, name, goal, shape, first):
    table = read_table(data / "as-saved" / name, [goal])
    assert table.cells.shape == shape
    assert read_numbers(table, table.column(goal))[0] == pytest.approx(first, abs=1e-3)


def test_unlabelled_texts_are_not_taken_for_comments_or_footnotes():
    text = "text,label,notes\nit was very good,a,\n#tag of the day,,\nnot my sort of thing,,\n"
    assert len(read(text, ["label"])) == 3
