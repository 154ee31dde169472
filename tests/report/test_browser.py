import io
import json
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from deformon import Epoch, analyse_series, compare, write_report
from tests.helpers.report_reading import chromium

NAMES = ["P10", "P2", "<script>alert(1)</script>", 'A&B "quoted"', "H1"]
PLACES = np.array([[0, 0, 5], [100, 0, 5], [100, 80, 5], [0, 80, 5], [np.nan, np.nan, 5]])
EAST_MM = np.array([10, -2, 9, -11, 0])
MARKS = ["still", "</script><img src=x>", "__proto__", "twin 1", "twin 2", "near", "warned", "fast"]
MONTHLY = np.array([0, 0.01, 0.3, 0.6, 0.6, 0.63, 1.1, 2])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "report.html"
    later = PLACES + np.outer(EAST_MM / 1000, [1, 0, 0])
    epochs = (Epoch(NAMES, places, sigmas=0.0005) for places in (PLACES, later))
    write_report(compare(*epochs, datum="given"), path, title_block={"title": "</title><b>T"})
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        yield browser, path.as_uri()
        browser.close()


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """The folder of the reports on `MARKS`, each of which settles by `MONTHLY` mm."""
    folder = tmp_path_factory.mktemp("series")
    (folder / "site.toml").write_text('[limits]\nsettlement = { warning = "7.5mm", alarm = "9mm" }')
    epochs = [
        Epoch(MARKS, 5 - month * MONTHLY / 1000, sigmas=0.0002, date=f"2026-0{month + 1}-01")
        for month in range(8)
    ]
    result = analyse_series(epochs, project=folder / "site.toml", datum="given")
    for lang in ("en", "zh"):
        write_report(result, folder / f"{lang}.html", lang=lang)
    return folder


@contextmanager
def opened(browser, address, width=1366, height=650):
    """Any console message, script error, dialog or request for another file fails the test."""
    page, events, requests = browser.new_page(viewport={"width": width, "height": height}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert events == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


@pytest.fixture
def page(report):
    with opened(*report) as page:
        yield page


@pytest.fixture
def log(report, series):
    with opened(report[0], (series / "en.html").as_uri()) as page:
        yield page


def centre(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def curve_end(page, name):
    return centre(page.locator(f"figure[data-name=curves] [data-point='{name}']").first)


def shown_names(page):
    return page.locator("table.sortable").first.locator("tbody td:first-child:visible")


def test_the_page_shows_its_title_and_figures(page):
    assert page.title() == page.inner_text("h1") == "</title><b>T"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3


def test_a_long_table_keeps_its_titles_on_the_screen_and_on_every_page(report, tmp_path):
    epoch = Epoch([f"P{i}" for i in range(150)], np.arange(150.0), sigmas=0.0005)
    write_report(compare(epoch, epoch, datum="given"), tmp_path / "long.html")
    with report[0].new_page() as page:
        page.goto((tmp_path / "long.html").as_uri())
        table = page.locator("table.sortable").first
        table.locator("[data-point=P100]").scroll_into_view_if_needed()
        expect(table.locator("thead")).to_be_in_viewport()
        printed = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True)))
    texts = [sheet.extract_text() for sheet in printed.pages]
    with_results = [text for text in texts if "0.5000" in text]
    assert len(with_results) > 2
    assert all("Verdict" in text for text in with_results)


def test_columns_sort_by_value_with_empty_cells_last(page):
    table = page.locator("table.sortable").first
    names = table.locator("tbody td:first-child")
    table.get_by_role("button", name="East").click()
    expect(names).to_have_text([NAMES[i] for i in (3, 1, 2, 0, 4)])
    table.get_by_role("button", name="East").press("Enter")
    expect(names).to_have_text([NAMES[i] for i in (0, 2, 1, 3, 4)])
    table.get_by_role("button", name="P(e)").click()  # three of them read <0.0001
    expect(names).to_have_text([NAMES[i] for i in (3, 0, 2, 1, 4)])
    table.get_by_role("button", name="Point").click()
    assert names.all_inner_texts()[-2:] == ["P2", "P10"]


def test_the_map_and_the_table_lead_to_each_other(page):
    plan, table = page.locator("figure[data-name=map]"), page.locator("table.sortable").first
    plan.locator("[data-point=P2]").click()
    expect(table.locator("tr.chosen td").first).to_have_text("P2")
    expect(table.locator("tr.chosen")).to_be_in_viewport()
    table.locator("tbody tr").nth(3).click()
    expect(plan.locator(".chosen")).to_have_attribute("data-point", NAMES[3])
    expect(plan.locator(".chosen")).to_be_in_viewport()
    north_west, south_east = (
        plan.locator(spot).bounding_box() for spot in (".chosen", "[data-point=P2]")
    )
    slope = (south_east["y"] - north_west["y"]) / (south_east["x"] - north_west["x"])
    assert slope == pytest.approx(80 / 100, abs=0.01)


def test_the_limit_is_on_the_first_screen(log):
    expect(log.locator(".alert").first).to_contain_text("alarm")
    expect(log.locator(".alert").first).to_be_in_viewport(ratio=1)


def test_levels_and_verdicts_sort_by_severity(log):
    table = log.locator("table.sortable").first
    table.get_by_role("button", name="Verdict").click()
    expect(shown_names(log)).to_have_text(MARKS[2:] + MARKS[:2])
    for first in (["fast", "warned"], ["__proto__", "twin 1"]):
        table.get_by_role("button", name="Level").click()
        assert shown_names(log).all_inner_texts()[:2] == first
    assert shown_names(log).all_inner_texts()[-2:] == ["warned", "fast"]


def test_the_contents_lead_to_each_heading(log):
    log.click("summary")
    assert (
        log.locator("nav a").all_inner_texts() == log.locator("main :is(h2, h3)").all_inner_texts()
    )
    log.locator("nav a", has_text="Method").click()
    expect(log.locator("nav")).to_be_hidden()
    assert 44 <= log.locator("h2", has_text="Method").bounding_box()["y"] < 100


def test_a_chosen_point_shows_its_curve_and_history(log):
    for name, monthly in zip(MARKS[1:3], MONTHLY[1:3], strict=True):
        log.fill("#search", name)
        log.press("#search", "Enter")
        expect(log.locator("#point-name")).to_have_text(name)
        cells = [f"2026-0{i + 1}-01{-i * monthly:z.2f}" for i in range(8)]
        expect(log.locator("#history tbody tr")).to_have_text(cells[::-1])
    log.mouse.move(*centre(log.locator("#curve circle").nth(2)))
    expect(log.locator("#tip")).to_have_text("__proto__ 2026-03-01 Height change (mm): -0.60")
    log.keyboard.press("Escape")
    expect(log.locator("#point")).to_be_hidden()


def test_a_curve_gives_its_value_under_the_pointer(log):
    x, y = curve_end(log, "fast")
    zero = curve_end(log, "still")[1]
    image = log.locator("figure[data-name=curves] img").first.bounding_box()
    start = image["x"] + image["width"] * (0.62 + 5.78 * 0.025 / 1.05) / 6.7
    log.mouse.move(start + (x - start) * 120 / 212, zero + (y - zero) * 4 / 7)  # on May 1
    expect(log.locator("#tip")).to_have_text("fast 2026-05-01 Height change (mm): -8.00")


def test_the_end_of_a_curve_chooses_its_own_point_among_close_ones(log):
    for name in ("near", "still", "warned"):  # "near" ends 3 px from the twins
        log.mouse.click(*curve_end(log, name))
        expect(log.locator("#point-name")).to_have_text(name)
    found = set()
    for _ in range(2):
        log.mouse.click(*curve_end(log, "twin 1"))
        found.add(log.inner_text("#point-name"))
    assert found == {"twin 1", "twin 2"}


def test_the_keyboard_chooses_points(log):
    log.locator("figure[data-name=curves] [tabindex='0']").first.focus()
    for key in ("End", "ArrowLeft", "Enter"):
        log.keyboard.press(key)
    expect(log.locator("#point-name")).to_have_text("twin 2")
    log.locator("table.sortable").first.locator("thead button").last.focus()
    for key in ("Tab", "ArrowDown", "Space"):
        log.keyboard.press(key)
    expect(log.locator("#point-name")).to_have_text(shown_names(log).nth(1).inner_text())


def test_points_are_searched_and_filtered(log):
    log.fill("#search", "TWIN")
    expect(shown_names(log)).to_have_text(["twin 1", "twin 2"])
    expect(shown_names(log).first).to_be_in_viewport()
    expect(log.locator("#found")).to_have_text("2 of 8")
    log.fill("#search", "")
    log.select_option("#filter", "warning")
    expect(shown_names(log)).to_have_text(["warned"])
    log.select_option("#filter", label=log.locator("option[data-key=verdict]").first.inner_text())
    expect(shown_names(log)).to_have_text(MARKS[2:])
    log.emulate_media(media="print")
    expect(shown_names(log)).to_have_text(MARKS)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_phone_shows_all_without_scrolling_the_page_sideways(report, series, lang):
    with opened(report[0], (series / f"{lang}.html").as_uri(), 390, 760) as page:
        table = page.locator("table.sortable").first
        name = table.locator("[data-point=fast] td").first
        name.click()
        expect(page.locator("#history")).to_be_in_viewport()
        table.evaluate("table => table.parentNode.scrollTo(1000, 0)")
        expect(name).to_be_in_viewport(ratio=0.99)
        repeated = name.locator("button").evaluate("e => getComputedStyle(e, '::after').content")
        level = table.locator("[data-point=fast] .alarm").first.inner_text()
        assert repeated == json.dumps(level, ensure_ascii=False)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator("figure img").first.bounding_box()["width"] / 6.7 * 7 / 72 > 10  # px
        heights = table.locator("tbody tr").evaluate_all("rows => rows.map(r => r.offsetHeight)")
        assert np.median(heights) < 75
