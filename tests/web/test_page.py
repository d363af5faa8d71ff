"""Both journeys, in headless Chromium."""

import shutil

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright

import whichnext as wn
from whichnext.study import StorageError
from whichnext.study.file.log import Log

PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install chromium to test the page")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, serve):
    with browser.new_context(viewport={"width": 820, "height": 1100}) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))

        def go(study=None):
            link = str(serve(study).base_url)
            own = (link, "data:", "blob:")
            page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
            page.goto(link)
            if study:
                page.get_by_label("Your name").fill("one")
                page.keyboard.press("Enter")
            return page

        yield go
        assert faults == [] and page.evaluate("window.sprung") is None
        assert page.evaluate("document.documentElement.scrollWidth") <= 820


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def download(page, menu, entry, path):
    page.get_by_text(menu, exact=True).press("Enter")
    with page.expect_download() as fetched:
        page.get_by_role("button", name=entry).press("Enter")
    fetched.value.save_as(path)
    return openpyxl.load_workbook(path)


def full(*args, **kwargs):
    raise StorageError("The disk is full.")


def test_a_scientist_gets_from_a_spreadsheet_to_results_and_a_workbook(visit, tmp_path):
    rng = np.random.default_rng(0)
    lines = ["sample,oil,water,temp,<b>base</b>,cost,yield"]
    for i, (oil, temp) in enumerate(5 * rng.integers(4, 16, (14, 2))):
        lines.append(f"S{i},{oil},{100 - oil},{temp},{'ab'[i % 2]},{oil + i / 10},{oil + temp / 4}")
    (tmp_path / "mixes.csv").write_text("\n".join(lines))
    page = visit()
    choose(page, "Choose a file", tmp_path / "mixes.csv")
    page.get_by_text("+ Add a goal").click()
    expect(page.get_by_label("cost from")).to_have_count(0)
    expect(page.get_by_label("Use of <b>base</b>").locator(":checked")).to_have_text(
        "Input: category"
    )
    expect(page.get_by_label("Mixture totals")).to_have_value("oil + water == 100")
    expect(page.get_by_label("temp step")).to_have_value("5")
    page.get_by_label("temp from").fill("100")
    page.get_by_label("Use of <b>base</b>").select_option("ignore")
    expect(page.get_by_label("Choices of <b>base</b>")).to_have_count(0)
    page.get_by_label("Use of <b>base</b>").select_option("")
    expect(page.get_by_label("Choices of <b>base</b>")).to_have_count(1)
    expect(page.get_by_label("temp from")).to_have_value("100")
    page.get_by_label("Your name").fill("one")
    page.get_by_text("Start the study").click()
    expect(page.get_by_role("alert")).to_contain_text("above high")
    page.get_by_label("temp to").fill("120")
    page.get_by_text("Start the study").click()

    page.get_by_role("button", name="Suggest").click()
    expect(page.locator(".run")).to_have_count(4)
    expect(page.locator(".run").first).to_contain_text("Predicted yield")
    expect(page.get_by_alt_text("Pareto front")).to_be_visible()
    study = wn.Study(tmp_path / "mixes.study")
    rows = study.source.rows(study.pending)
    assert all(row["oil"] + row["water"] == 100 and row["temp"] >= 100 for row in rows)

    page.get_by_text("Cancel run").last.click()
    expect(page.locator(".run")).to_have_count(3)
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator(".run")).to_have_count(4)
    page.locator("aside table button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("water")
    page.keyboard.press("Escape")

    page.get_by_label("yield of id 14").fill("9O")
    page.get_by_label("cost of id 14").fill("1")
    page.get_by_text("Used other values?").first.click()
    page.get_by_label("temp really used for id 14").fill("103")
    page.get_by_label("id 15 failed").check()
    page.get_by_text("Save 2 results").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved; your entries are kept. Id 14")
    page.reload()
    expect(page.get_by_label("cost of id 14")).to_have_value("1")
    page.get_by_label("yield of id 14").fill("190")
    page.keyboard.press("Enter")
    expect(page.locator(".run")).to_have_count(2)
    expect(page.locator("aside table")).to_contain_text("190")

    waiting = download(page, "More", "Download the waiting rows", tmp_path / "round.xlsx")
    waiting.active["G2"], waiting.active["H2"] = 30, 70
    waiting.save(tmp_path / "round.xlsx")
    page.get_by_text("More", exact=True).click()
    choose(page, "Upload the filled-in sheet", tmp_path / "round.xlsx")
    expect(page.locator(".run")).to_have_count(1)

    page.get_by_role("link", name="Results").click()
    page.get_by_role("button", name="Correct").first.click()
    page.get_by_label("yield of id 16").fill("71")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Corrected.")).to_be_visible()
    cells = list(download(page, "Download", "Workbook", tmp_path / "all.xlsx").active.values)
    assert cells[0] == tuple(lines[0].split(",")) and cells[15][3] == 103
    assert [row[-1] for row in cells[15:]] == [190, "failed", 71, None]
    page.get_by_role("link", name="Model").click()
    expect(page.get_by_alt_text("Predicted against measured")).to_have_count(2)


def shown(page):
    return int(page.locator(".item .caption").inner_text().split()[-1])


def press(page, key):
    """The id that the key was pressed on, once another row has taken its place."""
    i = shown(page)
    page.keyboard.press(key)
    expect(page.locator(".item .caption")).not_to_have_text(f"id {i}")
    return i


def test_a_labeller_needs_only_the_keyboard_and_loses_nothing(visit, texts, monkeypatch):
    texts.skip([90])  # until it is searched for
    page, names = visit(texts), ["fruit", "car", "sea"]
    page.locator(".item .prose").wait_for()
    expected = {press(page, str(at + 1)): names[at] for at in (0, 1, 2, 1)}
    skipped, mistake = press(page, "s"), press(page, "1")
    press(page, "u")
    assert shown(page) == mistake and mistake not in texts.history.answers

    with monkeypatch.context() as patch:
        patch.setattr(Log, "append", full)
        page.keyboard.press("3")
        expect(page.get_by_role("alert")).to_contain_text("“sea” is not saved. The disk is full.")
        assert shown(page) == mistake
    expected[press(page, "r")] = "sea"

    texts.retract([90])
    page.keyboard.type("frarest them")
    expect(page.get_by_text("1 row found")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".item .prose")).to_contain_text("<img src=x")
    page.keyboard.type("/<i>odd</i>")
    expected[press(page, "Enter")] = "<i>odd</i>"
    expect(page.locator(".choices button").nth(3)).to_have_text("4<i>odd</i>")

    page.locator(".lines button").filter(has_text=f"note {mistake} on").click()
    expect(page.get_by_text("sea, by one")).to_be_visible()
    expected[press(page, "2")] = "car"
    assert texts.history.answers == {i: {"topic": name} for i, name in expected.items()}
    assert texts.history.skipped == {skipped}
    page.get_by_role("link", name="History").click()
    expect(page.locator("tbody tr").first).to_contain_text(f"note {mistake} on")


def test_among_many_classes_one_is_found_by_typing_until_every_row_is_done(visit, tmp_path):
    classes = [f"{thing}_{fault}" for thing in ("card", "cash", "pin") for fault in "abcdefgh"]
    rows = {"amount": [1.5, 20.0], "kind": ["x", "y"]}
    study = wn.Study.create(tmp_path / "s.study", rows, "classify", "logistic", classes=classes)
    page = visit(study)
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("cash g")
    first = press(page, "Enter")
    page.keyboard.type("pin")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Every row is done")).to_be_visible()
    assert study.history.answers == {first: {"y": "cash_g"}, 1 - first: {"y": "pin_b"}}


def test_among_many_classes_the_keys_work_while_the_empty_box_has_the_focus(visit, texts):
    texts.add_classes(list("abcdefgh"))
    texts.tell([0, 1, 2], ["fruit", "car", "sea"])
    page = visit(texts)
    likeliest = page.locator(".choices button").first.text_content()[1:]
    page.keyboard.press("/")
    i = press(page, "1")
    assert texts.history.answers[i] == {"topic": likeliest}
    page.keyboard.type("a1")
    expect(page.get_by_role("combobox")).to_have_value("a1")


def test_a_class_named_by_a_digit_has_that_key(visit, texts):
    texts.edit(goal={"stars": "classify"}, classes=[5, 0, "unclear", 3])
    page = visit(texts)
    page.locator(".item .prose").wait_for()
    expected = {press(page, key): name for key, name in (("3", 3), ("0", 0), ("1", "unclear"))}
    assert texts.history.answers == {i: {"stars": name} for i, name in expected.items()}


def test_a_text_is_rated_with_a_number(visit, texts):
    texts.edit(goal={"urgency": "regress"}, model="linear")
    page = visit(texts)
    expect(page.get_by_label("urgency")).to_be_focused()
    page.keyboard.type("1.5")
    i = press(page, "Enter")
    assert texts.history.answers == {i: {"urgency": 1.5}}


def test_every_screen_fits_a_phone_and_follows_a_dark_scheme(visit, texts):
    texts.tell(range(12), ["fruit", "car", "sea"] * 4)
    texts.ask(2)
    page = visit(texts)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    parts = {"Label": ".prose", "Batch": ".run", "History": "td.actions", "Model": ".plot img"}
    for tab, part in parts.items():
        page.get_by_role("link", name=tab).click()
        box = page.locator(part).first.bounding_box()
        assert box["x"] + box["width"] <= 360 >= page.evaluate("document.body.scrollWidth")
        assert page.locator("nav").bounding_box()["height"] < 60
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(27, 33, 43)")


def test_the_form_guesses_classes_given_as_numbers_and_advises_in_its_own_words(visit, tmp_path):
    rows = "".join(f"{i},{i * 7 % 11},{i * 5 % 13},{i % 3}\n" for i in range(20))
    (tmp_path / "runs.csv").write_text(f"temp,time,yield,class\n{rows}")
    choose(page := visit(), "Choose a file", tmp_path / "runs.csv")
    expect(page.get_by_label("Goal", exact=True)).to_have_value("classify")
    page.get_by_label("Goal", exact=True).select_option("maximize")
    page.get_by_label("Column", exact=True).select_option("time")
    expect(page.locator("main")).to_contain_text("choose “")
    expect(page.locator("main")).not_to_contain_text("--")
