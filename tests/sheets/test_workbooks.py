"""The next round's workbook is a copy of the user's own."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from whichnext.tables.reader import read_table

MASSES = [2, 3, 5, 4, 1]


def save(rows=10, footer=False):
    """Five measured rows under a title, a formula filled down, and a second sheet."""
    with xlsxwriter.Workbook("runs.xlsx") as book:
        sheet, stock = book.add_worksheet("Runs"), book.add_worksheet("Stock")
        sheet.write("B1", "Screen", book.add_format({"bold": True}))
        sheet.write_row("B3", ["temp", "base", "mass", "yield", "notes"])
        for at in range(rows):
            row, mass = at + 4, MASSES[at] if at < len(MASSES) else None
            sheet.write_row(f"B{row}", [40 + 7 * at, "KOAc", mass])
            sheet.write_formula(f"E{row}", f"=10*D{row}", None, 10 * (mass or 0))
        sheet.write_string("F4", "=1+1")
        if footer:
            sheet.write_row(f"B{rows + 4}", ["Total", None, 15])
        stock.write_formula("A1", "=SUM(Runs!D:D)", None, 15)


def test_formulas_their_values_and_the_other_sheets_stay(run):
    save()
    picks = run("suggest runs.xlsx --maximize yield -n 3 --format json --out next.xlsx")
    book, shown = (openpyxl.load_workbook("next.xlsx", data_only=only) for only in (False, True))
    sheet, row = book["Runs"], picks[0]["row"]
    assert (sheet["B1"].value, sheet["B1"].font.b) == ("Screen", True)
    assert (sheet["E4"].value, shown["Runs"]["E4"].value) == ("=10*D4", 20)
    assert (book["Stock"]["A1"].value, shown["Stock"]["A1"].value) == ("=SUM(Runs!D:D)", 15)
    assert (sheet["F4"].value, sheet["F4"].data_type) == ("=1+1", "s")
    assert sheet[f"E{row}"].value == f'=IF(COUNT(D{row})=0,"pending",10*D{row})'
    rest = run("suggest next.xlsx --maximize yield --format json")
    assert sorted(pick["id"] for pick in picks + rest) == [5, 6, 7, 8, 9]


def test_new_rows_go_below_with_the_formula_and_their_text_stays_text(run):
    save(rows=5)
    more = {"vial id": ["V1", "V2", "V3"], "temp": [45, 58, 90], "base": ["=A1", "+x", "@y"]}
    pl.DataFrame(more).write_csv("more.csv")
    line = "--maximize yield --candidates more.csv"
    run(f"suggest runs.xlsx {line} -n 1 --out next.xlsx")
    run(f"suggest next.xlsx {line} -n 2 --out last.xlsx")
    sheet = openpyxl.load_workbook("last.xlsx")["Runs"]
    assert sheet["E11"].value == '=IF(COUNT(D11)=0,"pending",10*D11)'
    assert {sheet[f"C{row}"].data_type for row in (9, 10, 11)} == {"s"}
    cells = read_table("last.xlsx", ["yield"]).cells[5:].sort("vial id")
    assert cells.select(*more).to_dict(as_series=False) == more | {"temp": ["45", "58", "90"]}
    assert cells["yield"].to_list() == ["pending"] * 3


def test_formulas_filled_into_new_rows_can_be_read_back_unopened(run):
    with xlsxwriter.Workbook("runs.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["temp", "kelvin", "yield"])
        for row, mass in enumerate(MASSES, 2):
            sheet.write_row(f"A{row}", [10 * row, None, mass])
            sheet.write_formula(f"B{row}", f"=A{row}+273", None, 10 * row + 273)
    Path("space.toml").write_text("[variables]\ntemp = {low = 40, high = 100}")
    run("suggest runs.xlsx --maximize yield --space space.toml -n 2 --out next.xlsx")
    assert openpyxl.load_workbook("next.xlsx").active["B8"].value == "=A8+273"
    assert "over 5 rows" in run("report next.xlsx --maximize yield")


@pytest.mark.parametrize("footer", [False, True])
def test_a_footer_is_never_written_over(run, footer):
    save(rows=5, footer=footer)
    Path("space.toml").write_text("[variables]\ntemp = {low = 40, high = 100}")
    run("suggest runs.xlsx --maximize yield --space space.toml -n 2 --out next.xlsx")
    assert ("the table alone" in run.notes) == footer
    results = read_table("next.xlsx", ["yield"]).cells["yield"].to_list()
    assert results == [*(str(10 * mass) for mass in MASSES), "pending", "pending"]


def test_an_excel_table_grows_and_a_chart_stays(run):
    with xlsxwriter.Workbook("runs.xlsx") as book:
        sheet, chart = book.add_worksheet("Runs"), book.add_chart({"type": "line"})
        columns = [{"header": name} for name in ("temp", "mass", "yield")]
        sheet.add_table("A1:C6", {"columns": columns})
        for row, mass in enumerate(MASSES, 1):
            sheet.write_row(row, 0, [40 + 9 * row, mass])
            sheet.write_formula(row, 2, "=10*Table1[[#This Row],[mass]]", None, 10 * mass)
        chart.add_series({"values": "=Runs!$C$2:$C$6"})
        book.add_chartsheet("Plot").set_chart(chart)
    Path("space.toml").write_text("[variables]\ntemp = {low = 40, high = 100}")
    run("suggest runs.xlsx --maximize yield --space space.toml -n 2 --out next.xlsx")
    book = openpyxl.load_workbook("next.xlsx")
    assert (book.sheetnames, book["Runs"].tables["Table1"].ref) == (["Runs", "Plot"], "A1:C8")
    assert book["Runs"]["C8"].value == '=IF(COUNT(B8)=0,"pending",10*Table1[[#This Row],[mass]])'
