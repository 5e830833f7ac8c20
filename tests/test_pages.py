"""The server's page and the reports, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import ENDLESS, PROBLEM, RIGHT, WRONG, engine_for, serving
from streaming import StreamingEndpoint
from test_report import HOSTILE

from hermes_agent import Solution, check_solutions
from hermes_agent.report import with_check_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH: `make browser` installs it")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as opened:
        yield opened


@pytest.fixture
def page(browser):
    """No script may fail, break the page's policy or ask for anything from another site."""
    faults, own = [], ("http://127.0.0.1:", "file:", "data:")
    with browser.new_page() as opened:
        opened.route(lambda url: not url.startswith(own), lambda route: faults.append(route.request) or route.abort())
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield opened
        assert not faults and opened.evaluate("window.hit") is None


@pytest.fixture(scope="module")
def site(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with StreamingEndpoint() as model, serving(engine_for(model, tool), folder, token="secret") as client:
        yield model, str(client.base_url)


def test_a_pasted_solution_is_checked_once_the_token_is_given(page, site):
    page.goto(site[1])
    page.get_by_label("Solution").fill("\n\n".join([r"So $\frac{1}{2} + \frac{1}{3} = \frac{2}{5}$.", *HOSTILE[:4]]))
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("token")
    page.get_by_label("token").fill("secret")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator(".claim.incorrect").first).to_contain_text("5/6")
    expect(page.locator("#result")).to_contain_text(HOSTILE[0])
    expect(page.locator("#result :is(a, img, script, [href])")).to_have_count(0)
    above, below = (part.bounding_box() for part in page.locator("mark.incorrect mfrac mn").all()[:2])
    assert above["y"] + above["height"] <= below["y"]


def test_the_tree_grows_stops_and_shows_its_winner(page, site):
    model, url = site
    page.goto(url)
    page.get_by_label("token").fill("secret")
    page.get_by_role("button", name="Solve a problem").click()
    page.locator("#solve textarea").fill(PROBLEM)
    page.get_by_label("Algorithm").select_option("best_of_n")
    page.get_by_label("Budget").fill("2")
    model.replies = [WRONG, RIGHT]
    page.get_by_role("button", name="Solve", exact=True).click()
    expect(page.locator(".tile.answer b")).to_have_text("1776")
    expect(page.locator(".edge.best")).to_have_count(1)
    page.locator(".node.incorrect.pruned").first.click()
    expect(page.locator(".step:target")).to_contain_text("48 * 37 = 1786")

    model.replies, model.pause = [ENDLESS], 0.02
    page.get_by_role("button", name="Solve", exact=True).click()
    expect(page.locator(".node.correct").nth(7)).to_be_attached()
    expect(page.locator(".tile.answer")).to_have_count(0)
    page.get_by_role("button", name="Stop").click()
    model.settle()


def test_the_api_docs_need_no_other_site(page, site):
    page.goto(f"{site[1]}/docs")
    expect(page.get_by_text("/v1/chat/completions")).to_be_visible()


def test_a_report_opens_from_a_file_and_filters(page, tool, tmp_path):
    solutions = [Solution(text.split("\n\n"), HOSTILE[0]) for text in (RIGHT, WRONG)]
    list(with_check_page(check_solutions(solutions, tool), tmp_path / "report.html"))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".solution:visible")).to_have_count(2)
    page.get_by_label("Only solutions with an error").check()
    expect(page.locator(".solution:visible")).to_have_count(1)
