import io

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from deformon import Epoch, compare, write_report
from tests.helpers.report_reading import chromium

NAMES = ["P10", "P2", "<script>alert(1)</script>", 'A&B "quoted"', "H1"]
PLACES = np.array([[0, 0, 5], [100, 0, 5], [100, 80, 5], [0, 80, 5], [np.nan, np.nan, 5]])
EAST_MM = np.array([10, -2, 9, -11, 0])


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


@pytest.fixture
def page(report):
    """Any console message, script error, dialog or request for another file fails the test."""
    browser, address = report
    page, events, requests = browser.new_page(), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert events == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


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
